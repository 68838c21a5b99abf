// A kernel's attributes and occupancy.
#include <cuda_runtime_api.h>

#include "cpu-device/runtime/api/calls.h"
#include "cpu-device/runtime/context/kernels.h"

using namespace hostrpc::cpu;

namespace {

// Registers never limit a launch here. Libraries divide by their number, so it cannot be 0.
constexpr int kRegistersPerThread = 32;

template <typename Body>
cudaError_t kernel_call(const void *stub, Body body) {
  return context_call(
      [&](Context &context) { body(context.kernel(Kernels::instance().use(context, stub))); });
}

}  // namespace

extern "C" {

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *stub) {
  return kernel_call(stub, [&](const LoadedKernel &kernel) {
    out(attributes) = {};
    attributes->sharedSizeBytes = kernel.entry.shared_bytes;
    attributes->maxThreadsPerBlock = static_cast<int>(kernel.entry.max_threads);
    attributes->numRegs = kRegistersPerThread;
    attributes->ptxVersion = attributes->binaryVersion = kComputeCapability;
    attributes->maxDynamicSharedSizeBytes = static_cast<int>(kernel.max_dynamic_shared_bytes);
    attributes->preferredShmemCarveout = kernel.preferred_carveout;
  });
}

// The other attributes are those of clusters, which need compute capability 9.0.
cudaError_t cudaFuncSetAttribute(const void *stub, cudaFuncAttribute attribute, int value) {
  return kernel_call(stub, [&](const LoadedKernel &kernel) {
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
      require(value >= 0 && value + kernel.entry.shared_bytes <= kMaxOptInSharedBytes);
      kernel.max_dynamic_shared_bytes = value;
    } else {
      require(attribute == cudaFuncAttributePreferredSharedMemoryCarveout);
      require(value >= cudaSharedmemCarveoutDefault && value <= cudaSharedmemCarveoutMaxShared);
      kernel.preferred_carveout = value;
    }
  });
}

cudaError_t cudaFuncSetCacheConfig(const void *stub, cudaFuncCache preference) {
  return kernel_call(
      stub, [&](const LoadedKernel &) { require_at_most(preference, cudaFuncCachePreferEqual); });
}

cudaError_t cudaFuncSetSharedMemConfig(const void *stub, cudaSharedMemConfig banks) {
  return kernel_call(
      stub, [&](const LoadedKernel &) { require_at_most(banks, cudaSharedMemBankSizeEightByte); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *stub,
                                                                   int threads, size_t shared_bytes,
                                                                   unsigned flags) {
  return kernel_call(stub, [&](const LoadedKernel &kernel) {
    require(threads > 0 && flags <= cudaOccupancyDisableCachingOverride);
    out(blocks) = static_cast<int>(occupancy(kernel, threads, shared_bytes));
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *stub,
                                                          int threads, size_t shared_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, stub, threads, shared_bytes,
                                                                cudaOccupancyDefault);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t *shared_bytes, const void *stub,
                                                      int blocks, int threads) {
  return kernel_call(stub, [&](const LoadedKernel &kernel) {
    require(threads > 0 && blocks > 0 && static_cast<int>(occupancy(kernel, threads, 0)) >= blocks);
    out(shared_bytes) = std::min<uint64_t>(
        kMaxOptInSharedBytes / blocks - kernel.entry.shared_bytes, kernel.max_dynamic_shared_bytes);
  });
}

}  // extern "C"
