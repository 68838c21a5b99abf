#include "host-rt/backends/hip/constants.h"
#include "host-rt/program/vendor.h"

using namespace hostrpc::program;

extern "C" {
int hipDeviceGetAttribute(int *value, int attribute, int device);
int hipDeviceSynchronize();
const char *hipGetErrorName(int status);
int hipHostMalloc(void **memory, size_t size, unsigned flags);
int hipLaunchCooperativeKernel(const void *kernel, Dimensions grid, Dimensions block,
                               void **arguments, unsigned shared_bytes, void *stream);
int hipLaunchKernel(const void *kernel, Dimensions grid, Dimensions block, void **arguments,
                    size_t shared_bytes, void *stream);
int hipMallocManaged(void **memory, size_t size, unsigned flags);
int hipMemcpyToSymbol(const void *shadow, const void *from, size_t size, size_t offset, int kind);
int hipMemGetInfo(size_t *available, size_t *total);
int hipOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel, int threads,
                                                 size_t shared_bytes);
}

namespace {

// On a GPU that cannot take page faults, this is coherent host memory.
int allocate_shared(void **memory, size_t size) {
  return hipMallocManaged(memory, size, kAttachGlobally);
}

int allocate_pinned(void **memory, size_t size) {
  return hipHostMalloc(memory, size,
                       hostrpc::hip::kHostMallocMapped | hostrpc::hip::kHostMallocCoherent);
}

Residence shared_residence() { return Residence::kEither; }

int copy_to_variable(const void *shadow, const void *from, size_t size) {
  return hipMemcpyToSymbol(shadow, from, size, 0, kHostToDevice);
}

int count_resident_blocks(const void *kernel, int *blocks) {
  int multiprocessors = 0;
  int status = hipDeviceGetAttribute(&multiprocessors, hostrpc::hip::kMultiprocessorCount, 0);
  if (status == 0)
    status = hipOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, kBlockLanes, 0);
  *blocks *= multiprocessors;
  return status;
}

int run(const void *kernel, unsigned blocks) {
  const int status =
      blocks != 0 ? hipLaunchCooperativeKernel(kernel, {blocks}, {kBlockLanes}, nullptr, 0, nullptr)
                  : hipLaunchKernel(kernel, {}, {}, nullptr, 0, nullptr);
  return status != 0 ? status : hipDeviceSynchronize();
}

}  // namespace

extern "C" const Vendor __hostrpc_program_hip{allocate_shared,
                                              allocate_pinned,
                                              shared_residence,
                                              hipMemGetInfo,
                                              copy_to_variable,
                                              count_resident_blocks,
                                              run,
                                              hipGetErrorName};
