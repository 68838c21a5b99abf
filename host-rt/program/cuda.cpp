#include "host-rt/program/vendor.h"

using namespace hostrpc::program;

extern "C" {
int cudaDeviceGetAttribute(int *value, int attribute, int device);
int cudaDeviceSynchronize();
const char *cudaGetErrorName(int status);
int cudaGetLastError();
int cudaHostAlloc(void **memory, size_t size, unsigned flags);
int cudaLaunchCooperativeKernel(const void *kernel, Dimensions grid, Dimensions block,
                                void **arguments, size_t shared_bytes, void *stream);
int cudaLaunchKernel(const void *kernel, Dimensions grid, Dimensions block, void **arguments,
                     size_t shared_bytes, void *stream);
int cudaMallocManaged(void **memory, size_t size, unsigned flags);
int cudaMemcpyToSymbol(const void *shadow, const void *from, size_t size, size_t offset, int kind);
int cudaMemGetInfo(size_t *available, size_t *total);
int cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel, int threads,
                                                  size_t shared_bytes);
}

namespace {

// Without this the host must not touch managed memory while a kernel runs.
bool shares_managed_memory() {
  constexpr int kConcurrentManagedAccess = 89;
  int value = 0;
  return cudaDeviceGetAttribute(&value, kConcurrentManagedAccess, 0) == 0 && value != 0;
}

int allocate_pinned(void **memory, size_t size) {
  constexpr unsigned kMapped = 2;
  return cudaHostAlloc(memory, size, kMapped);
}

int allocate_shared(void **memory, size_t size) {
  cudaGetLastError();
  return shares_managed_memory() ? cudaMallocManaged(memory, size, kAttachGlobally)
                                 : allocate_pinned(memory, size);
}

Residence shared_residence() {
  return shares_managed_memory() ? Residence::kDevice : Residence::kHost;
}

int copy_to_variable(const void *shadow, const void *from, size_t size) {
  return cudaMemcpyToSymbol(shadow, from, size, 0, kHostToDevice);
}

int count_resident_blocks(const void *kernel, int *blocks) {
  constexpr int kMultiprocessorCount = 16;
  int multiprocessors = 0;
  int status = cudaDeviceGetAttribute(&multiprocessors, kMultiprocessorCount, 0);
  if (status == 0)
    status = cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, kBlockLanes, 0);
  *blocks *= multiprocessors;
  return status;
}

int run(const void *kernel, unsigned blocks) {
  const int status = blocks != 0 ? cudaLaunchCooperativeKernel(kernel, {blocks}, {kBlockLanes},
                                                               nullptr, 0, nullptr)
                                 : cudaLaunchKernel(kernel, {}, {}, nullptr, 0, nullptr);
  return status != 0 ? status : cudaDeviceSynchronize();
}

}  // namespace

extern "C" const Vendor __hostrpc_program_cuda{allocate_shared,
                                               allocate_pinned,
                                               shared_residence,
                                               cudaMemGetInfo,
                                               copy_to_variable,
                                               count_resident_blocks,
                                               run,
                                               cudaGetErrorName};
