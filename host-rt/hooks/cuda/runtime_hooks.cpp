// Answers libhostrpc's questions through the CUDA runtime that this image is linked with.
#include <hostrpc/image.h>

#include "host-rt/hooks/cuda/cuda_api.h"
#include "host-rt/hooks/cuda/last_error.h"

extern "C" {
int cudaGetSymbolAddress(void **address, const void *shadow);
int cudaDeviceGetAttribute(int *value, int attribute, int device);
int cudaGetDevice(int *device);
}

namespace hostrpc::hooks {

int current_device() {
  int device = 0;
  cudaGetDevice(&device);
  return device;
}

namespace {

uint64_t variable_address(const void *shadow) {
  void *address = nullptr;
  const bool found = cuda_succeeds([&] { return cudaGetSymbolAddress(&address, shadow); });
  return found ? reinterpret_cast<uint64_t>(address) : 0;
}

bool reads_pageable_memory() {
  constexpr int kPageableMemoryAccess = 88;
  int value = 0;
  return cudaDeviceGetAttribute(&value, kPageableMemoryAccess, current_device()) == kSuccess &&
         value != 0;
}

}  // namespace
}  // namespace hostrpc::hooks

extern "C" [[gnu::visibility("hidden")]] const hostrpc::RuntimeHooks __hostrpc_runtime_hooks{
    hostrpc::hooks::variable_address, hostrpc::hooks::reads_pageable_memory};
