// The memory that a generated case points into, and the routes that hide a pointer's origin.
#pragma once

#include <cuda.h>

#include <cstdio>
#include <cstdlib>

#include "values.cuh"

#define CHECK(call) check(static_cast<int>(call), #call)

inline void check(int status, const char *call) {
  if (status == 0) return;
  fprintf(stderr, "%s failed with %d\n", call, status);
  exit(1);
}

enum class Allocator { kHost, kMalloc, kMallocAsync, kDriver, kManaged, kPinned };

class Allocation {
 public:
  Allocation(Allocator allocator, size_t size);
  Allocation(const Allocation &) = delete;
  ~Allocation();

  Byte *bytes() const { return static_cast<Byte *>(memory_); }

 private:
  Allocator allocator_;
  void *memory_ = nullptr;
};

OUT_OF_LINE inline Allocation::Allocation(Allocator allocator, size_t size)
    : allocator_(allocator) {
  switch (allocator) {
    case Allocator::kHost: memory_ = malloc(size); break;
    case Allocator::kMalloc: CHECK(cudaMalloc(&memory_, size)); break;
    case Allocator::kMallocAsync: CHECK(cudaMallocAsync(&memory_, size, nullptr)); break;
    case Allocator::kManaged: CHECK(cudaMallocManaged(&memory_, size)); break;
    case Allocator::kPinned: CHECK(cudaMallocHost(&memory_, size)); break;
    case Allocator::kDriver: {
      CUdeviceptr address = 0;
      CHECK(cuMemAlloc(&address, size));
      memory_ = reinterpret_cast<void *>(address);
    }
  }
}

OUT_OF_LINE inline Allocation::~Allocation() {
  switch (allocator_) {
    case Allocator::kHost: free(memory_); break;
    case Allocator::kMalloc:
    case Allocator::kManaged: CHECK(cudaFree(memory_)); break;
    case Allocator::kMallocAsync: CHECK(cudaFreeAsync(memory_, nullptr)); break;
    case Allocator::kPinned: CHECK(cudaFreeHost(memory_)); break;
    case Allocator::kDriver: CHECK(cuMemFree(reinterpret_cast<CUdeviceptr>(memory_)));
  }
}

// All cases use this one, as a program has only 64 KiB of constant memory.
alignas(16) __constant__ Byte constant_pool[CONSTANT_POOL_BYTES];

template <size_t kSize>
struct Block {
  alignas(16) Byte bytes[kSize];
};

struct Span {
  size_t size;
  Byte *start;
};

BOTH OUT_OF_LINE inline Byte *through_helper(Byte *pointer) {
  // Otherwise the optimiser sees that the result is the argument.
  Byte *volatile hidden = pointer;
  return hidden;
}

BOTH OUT_OF_LINE inline Byte *through_field(const Span &span) { return span.start; }

BOTH inline Byte *through_loop(Byte *other, Byte *wanted, int odd_count) {
  for (int i = 0; i < odd_count; ++i) {
    Byte *const previous = other;
    other = wanted;
    wanted = previous;
  }
  return other;
}
