// What the types and functions of generator/graphs.py need.
#pragma once

#include <hostrpc/contract.h>
#include <sys/uio.h>

#include <cstdint>
#include <cstdlib>
#include <span>
#include <string_view>

constexpr uint64_t mix(uint64_t hash, uint64_t value) { return (hash ^ value) * 0x100000001b3 + 1; }

template <typename Base>
constexpr Base &as(Base &derived) {
  return derived;
}

template <typename Base>
constexpr const Base &as(const Base &derived) {
  return derived;
}

struct Counted {
  HOSTRPC(inout(count)) int *data;
  int count;
};

// Functions use only the number.
union Either {
  int *pointer;
  long number;
};

#ifdef __CUDACC__

__host__ __device__ inline long distance_of(const void *pointer, const void *object) {
  return static_cast<long>(reinterpret_cast<uintptr_t>(pointer) -
                           reinterpret_cast<uintptr_t>(object));
}

// Addresses at which nothing lives.
struct Dangling {
  __host__ __device__ __attribute__((noinline)) Dangling() {
    int in_this_frame[4];
    void *block = malloc(24);
    addresses[0] = reinterpret_cast<uintptr_t>(in_this_frame);
    addresses[1] = reinterpret_cast<uintptr_t>(block);
    addresses[2] = 0xDEAD'BEEF'0BAD'F00D;
    addresses[3] = 24;
    free(block);
  }

  __host__ __device__ void *operator[](int index) const {
    return reinterpret_cast<void *>(addresses[index]);
  }

  volatile uintptr_t addresses[4];
};

#endif
