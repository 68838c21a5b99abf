// The runtime API's calls for the device as a whole.
#include <cuda_runtime_api.h>

#include "cpu-device/runtime/api/calls.h"

using namespace hostrpc::cpu;

namespace {

constexpr uint64_t kMaxStackLimit = 512 * kKiB;
constexpr int kClockKilohertz = 1'000'000;  // clock() counts nanoseconds.

cudaDeviceProp properties() {
  cudaDeviceProp device{};
  std::string_view("hostrpc CPU device").copy(device.name, sizeof device.name);
  device.major = 7;
  device.minor = 5;
  device.totalGlobalMem = device_memory_bytes();
  device.totalConstMem = 64 * kKiB;
  device.sharedMemPerBlock = device.sharedMemPerBlockOptin = kMaxSharedBytes;
  device.sharedMemPerMultiprocessor = kMaxSharedBytes * kResidentBlocks;
  device.regsPerBlock = device.regsPerMultiprocessor = 64 * kKiB;
  device.warpSize = kWarpLanes;
  device.maxThreadsPerBlock = kMaxBlockLanes;
  std::copy(kMaxBlockExtent.begin(), kMaxBlockExtent.end(), device.maxThreadsDim);
  std::copy(kMaxGridExtent.begin(), kMaxGridExtent.end(), device.maxGridSize);
  device.multiProcessorCount = static_cast<int>(worker_count());
  device.maxThreadsPerMultiProcessor = kResidentLanes;
  device.maxBlocksPerMultiProcessor = kResidentBlocks;
  device.canMapHostMemory = device.unifiedAddressing = device.concurrentKernels = 1;
  device.managedMemory = device.concurrentManagedAccess = device.asyncEngineCount = 1;
  device.pageableMemoryAccess = has_pageable_access();
  return device;
}

size_t attribute_value(cudaDeviceAttr attribute) {
  const cudaDeviceProp device = properties();
  switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor: return device.major;
    case cudaDevAttrComputeCapabilityMinor: return device.minor;
    case cudaDevAttrTotalConstantMemory: return device.totalConstMem;
    case cudaDevAttrMaxSharedMemoryPerBlock:
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: return device.sharedMemPerBlock;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor: return device.sharedMemPerMultiprocessor;
    case cudaDevAttrMaxRegistersPerBlock:
    case cudaDevAttrMaxRegistersPerMultiprocessor: return device.regsPerBlock;
    case cudaDevAttrWarpSize: return device.warpSize;
    case cudaDevAttrMaxThreadsPerBlock: return device.maxThreadsPerBlock;
    case cudaDevAttrMaxBlockDimX:
    case cudaDevAttrMaxBlockDimY:
    case cudaDevAttrMaxBlockDimZ: return kMaxBlockExtent[attribute - cudaDevAttrMaxBlockDimX];
    case cudaDevAttrMaxGridDimX:
    case cudaDevAttrMaxGridDimY:
    case cudaDevAttrMaxGridDimZ: return kMaxGridExtent[attribute - cudaDevAttrMaxGridDimX];
    case cudaDevAttrMultiProcessorCount: return device.multiProcessorCount;
    case cudaDevAttrMaxThreadsPerMultiProcessor: return device.maxThreadsPerMultiProcessor;
    case cudaDevAttrMaxBlocksPerMultiprocessor: return device.maxBlocksPerMultiProcessor;
    case cudaDevAttrClockRate: return kClockKilohertz;
    case cudaDevAttrCanMapHostMemory:
    case cudaDevAttrUnifiedAddressing:
    case cudaDevAttrConcurrentKernels:
    case cudaDevAttrManagedMemory:
    case cudaDevAttrConcurrentManagedAccess:
    case cudaDevAttrAsyncEngineCount: return 1;
    case cudaDevAttrPageableMemoryAccess: return device.pageableMemoryAccess;
    case cudaDevAttrPageableMemoryAccessUsesHostPageTables:
    case cudaDevAttrCanUseHostPointerForRegisteredMem:
    case cudaDevAttrHostNativeAtomicSupported:
    case cudaDevAttrCooperativeLaunch:
    case cudaDevAttrKernelExecTimeout:
    case cudaDevAttrIntegrated:
    case cudaDevAttrComputeMode: return 0;
    default: throw Failure{cudaErrorInvalidValue};
  }
}

std::atomic<uint64_t> &limit_of(Context &context, cudaLimit limit) {
  switch (limit) {
    case cudaLimitStackSize: return context.stack_limit;
    case cudaLimitMallocHeapSize: return context.heap_limit;
    case cudaLimitPrintfFifoSize: return context.printf_limit;
    default: throw Failure{cudaErrorUnsupportedLimit};
  }
}

}  // namespace

extern "C" {

cudaError_t cudaGetDeviceCount(int *count) {
  return plain_call([&] { out(count) = device_count(); });
}

cudaError_t cudaGetDevice(int *device) {
  return plain_call([&] { out(device) = current_device; });
}

cudaError_t cudaSetDevice(int device) {
  return plain_call([&] {
    require_ordinal(device);
    current_device = device;
    Runtime::instance().context();
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *result, int device) {
  return plain_call([&] {
    require_ordinal(device);
    out(result) = properties();
  });
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device) {
  return plain_call([&] {
    require_ordinal(device);
    out(value) = static_cast<int>(attribute_value(attribute));
  });
}

cudaError_t cudaDeviceGetLimit(size_t *value, cudaLimit limit) {
  return context_call([&](Context &context) { out(value) = limit_of(context, limit); });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return context_call([&](Context &context) {
    require(limit != cudaLimitStackSize || value <= kMaxStackLimit);
    require(value <= kHeapWindow.bytes, cudaErrorMemoryAllocation);
    limit_of(context, limit) = value;
  });
}

cudaError_t cudaDeviceSynchronize() {
  return context_call([](Context &context) { context.synchronize(); });
}

cudaError_t cudaDeviceReset() {
  last_error = cudaSuccess;
  return plain_call([] {
    require(!is_stream_thread, cudaErrorNotPermitted);
    Runtime::instance().reset(current_device);
  });
}

cudaError_t cudaPeekAtLastError() {
  if (last_error != cudaSuccess) return last_error;
  return result_of([] {
    Runtime::instance().check_past_fault(current_device);
    if (const auto context = Runtime::instance().live_context(current_device)) context->check();
  });
}

cudaError_t cudaGetLastError() {
  const cudaError_t error = cudaPeekAtLastError();
  last_error = cudaSuccess;
  return error;
}

}  // extern "C"
