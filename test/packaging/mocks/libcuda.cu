// A libcuda.so.1 for hostrpc-info. Its GPUs are CPU devices, which run the probe's kernel for real,
// from its source instead of its PTX. The CPU device's library has the calls that are not here.
// MOCK names a fault.
#include <cuda.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "host-rt/info/probes/by_name.cu"  // NOLINT(bugprone-suspicious-include)

namespace {

char ptx[1 << 20];

bool has_fault(const char *name) {
  const char *chosen = std::getenv("MOCK");
  return chosen != nullptr && std::strcmp(chosen, name) == 0;
}

bool has_fault_on_device_0(const char *name) {
  CUdevice device = 0;
  return has_fault(name) && cuCtxGetDevice(&device) == CUDA_SUCCESS && device == 0;
}

CUresult look_up(const char *name) {
  return std::strstr(ptx, name) != nullptr ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

}  // namespace

CUresult cuDriverGetVersion(int *version) {
  *version = has_fault("old driver") ? 11080 : 12040;
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned /*flags*/) {
  while (has_fault("hang")) pause();
  if (has_fault("mismatch")) return CUDA_ERROR_SYSTEM_DRIVER_MISMATCH;
  return has_fault("no device") ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **name) {
  *name = nullptr;
  if (error == CUDA_ERROR_SYSTEM_DRIVER_MISMATCH) *name = "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH";
  if (error == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) *name = "CUDA_ERROR_UNSUPPORTED_PTX_VERSION";
  return *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceGetName(char *name, int room, CUdevice device) {
  std::snprintf(name, room, "Mock GPU %c", 'A' + device);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice /*device*/) {
  *value = 0;
  if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
    *value = has_fault("old GPU") ? 6 : 8;
  if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
    *value = has_fault("old GPU") ? 1 : 6;
  return CUDA_SUCCESS;
}

CUresult cuModuleLoad(CUmodule *module, const char *path) {
  if (has_fault("new PTX")) return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
  FILE *file = std::fopen(path, "r");
  if (file == nullptr) return CUDA_ERROR_FILE_NOT_FOUND;
  const size_t size = std::fread(ptx, 1, sizeof ptx - 1, file);
  std::fclose(file);
  if (size == 0 || look_up("module_state") != CUDA_SUCCESS) return CUDA_ERROR_INVALID_PTX;
  return cuFuncGetModule(module, reinterpret_cast<CUfunction>(ask));
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule /*module*/, const char *name) {
  char entry[64];
  std::snprintf(entry, sizeof entry, ".entry %s(", name);
  *function = reinterpret_cast<CUfunction>(ask);
  return look_up(entry);
}

CUresult cuLaunchKernel(CUfunction function, unsigned x, unsigned y, unsigned z, unsigned width,
                        unsigned height, unsigned depth, unsigned shared, CUstream stream,
                        void **parameters, void ** /*extra*/) {
  if (has_fault_on_device_0("crash")) std::abort();
  if (has_fault("idle kernel")) return CUDA_SUCCESS;
  return static_cast<CUresult>(cudaLaunchKernel(static_cast<const void *>(function), {x, y, z},
                                                {width, height, depth}, parameters, shared,
                                                stream));
}
