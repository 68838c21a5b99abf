// A tool is not told which allocations the host can use in place.
#include <hostrpc/allocations.h>

namespace {

void *noted_as_pinned(void *memory, size_t size) {
  if (memory != nullptr)
    __hostrpc_allocated_as(hostrpc::Allocated::kPinned, memory, size, -1, nullptr);
  return memory;
}

}  // namespace

extern "C" {

void *__real_llvm_omp_target_alloc_host(size_t size, int device);
void *__real_llvm_omp_target_alloc_shared(size_t size, int device);

void *__wrap_llvm_omp_target_alloc_host(size_t size, int device) {
  return noted_as_pinned(__real_llvm_omp_target_alloc_host(size, device), size);
}

void *__wrap_llvm_omp_target_alloc_shared(size_t size, int device) {
  return noted_as_pinned(__real_llvm_omp_target_alloc_shared(size, device), size);
}
}
