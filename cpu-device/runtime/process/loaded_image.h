// An image in device memory. The system's loader cannot be used, as it chooses the address itself.
#pragma once

#include <atomic>
#include <map>
#include <string>
#include <vector>

#include "cpu-device/common/image_format.h"
#include "cpu-device/runtime/process/device_process.h"
#include "cpu-device/runtime/process/memory.h"

namespace hostrpc::cpu {

struct LoadedKernel {
  KernelEntry entry;
  std::vector<ParameterEntry> parameters;
  // What cudaFuncSetAttribute changes.
  mutable std::atomic<uint64_t> max_dynamic_shared_bytes = 0;
  mutable std::atomic<int> preferred_carveout = cudaSharedmemCarveoutDefault;
};

struct LoadedImage {
  uint64_t allocation;
  std::map<std::string, LoadedKernel> kernels;
  std::map<std::string, VariableEntry> variables;
};

LoadedImage load_image(const void *image, Memory &memory, DeviceProcess &process);
void unload_image(const LoadedImage &image, Memory &memory, DeviceProcess &process);

}  // namespace hostrpc::cpu
