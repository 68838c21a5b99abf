// Allocation and copies.
#include <cstring>

#include "test/hip/stand-in/calls.h"

using namespace hostrpc::hip_stand_in;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): HIP's names are in its style.
hipError_t hipMalloc(void **memory, size_t size) {
  forbid_during_capture("an allocation");
  *memory = gpu_of().allocate(size);
  return result(*memory != nullptr ? hipSuccess : hipErrorOutOfMemory);
}
hipError_t hipMallocManaged(void **memory, size_t size, unsigned /*flags*/) {
  return hipMalloc(memory, size);
}
hipError_t hipMemAdvise(const void * /*memory*/, size_t /*size*/, hipMemoryAdvise /*advice*/,
                        int /*device*/) {
  return result(hipSuccess);
}
hipError_t hipMallocAsync(void **memory, size_t size, hipStream_t /*stream*/) {
  return hipMalloc(memory, size);
}
hipError_t hipHostMalloc(void **memory, size_t size, unsigned flags) {
  if (flags != 0 && (flags & (hipHostMallocCoherent | hipHostMallocNonCoherent)) == 0)
    misuse("the coherence of hipHostMalloc's memory is left to the environment");
  return hipMalloc(memory, size);
}

hipError_t hipFree(void *memory) {
  return result(memory == nullptr || gpu_of().release(memory) ? hipSuccess : hipErrorInvalidValue);
}
hipError_t hipHostFree(void *memory) { return hipFree(memory); }
// The memory stays until a reset.
hipError_t hipFreeAsync(void * /*memory*/, hipStream_t /*stream*/) { return result(hipSuccess); }

hipError_t hipHostRegister(void *memory, size_t size, unsigned flags) {
  forbid_during_capture("hipHostRegister");
  if ((flags & hipExtHostRegisterCoarseGrained) == 0) gpu_of().pin(memory, size);
  return result(hipSuccess);
}
hipError_t hipHostUnregister(void *memory) {
  forbid_during_capture("hipHostUnregister");
  return result(gpu_of().unpin(memory) ? hipSuccess : hipErrorHostMemoryNotRegistered);
}
hipError_t hipHostGetDevicePointer(void **address, void *memory, unsigned flags) {
  *address = memory;
  return result(flags == 0 && gpu_of().has_pinned(memory) ? hipSuccess : hipErrorInvalidValue);
}

hipError_t hipMemcpyAsync(void *to, const void *from, size_t size, hipMemcpyKind /*kind*/,
                          hipStream_t stream) {
  Gpu &gpu = gpu_of(stream);
  if (!gpu.can_copy(to, size) || !gpu.can_copy(from, size)) return result(hipErrorInvalidValue);
  const hipError_t status = hipStreamSynchronize(stream);
  if (status == hipSuccess) std::memcpy(to, from, size);
  return status;
}
hipError_t hipMemcpy(void *to, const void *from, size_t size, hipMemcpyKind kind) {
  return hipMemcpyAsync(to, from, size, kind, nullptr);
}
hipError_t hipMemset(void *to, int value, size_t size) {
  const hipError_t status = hipDeviceSynchronize();
  if (status == hipSuccess) std::memset(to, value, size);
  return status;
}
hipError_t hipMemcpyToSymbol(const void *shadow, const void *from, size_t size, size_t offset,
                             hipMemcpyKind kind) {
  void *to = nullptr;
  const hipError_t status = hipGetSymbolAddress(&to, shadow);
  return status != hipSuccess ? status
                              : hipMemcpy(static_cast<char *>(to) + offset, from, size, kind);
}
hipError_t hipMemcpyFromSymbol(void *to, const void *shadow, size_t size, size_t offset,
                               hipMemcpyKind kind) {
  void *from = nullptr;
  const hipError_t status = hipGetSymbolAddress(&from, shadow);
  return status != hipSuccess ? status
                              : hipMemcpy(to, static_cast<char *>(from) + offset, size, kind);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
