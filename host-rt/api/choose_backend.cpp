#include "host-rt/runtime/backend.h"

#include "host-rt/backends/cuda/backend.h"
#include "host-rt/backends/hip/backend.h"
#include "host-rt/backends/openmp/backend.h"
#include "host-rt/base/fatal.h"

namespace hostrpc {

Api api_of(std::string_view driver_library) {
  if (driver_library.starts_with("libamdhip64")) return Api::kHip;
  return driver_library.starts_with("libomptarget") ? Api::kOpenMp : Api::kCuda;
}

Copied Device::copy_ahead_of(LaunchStream /*stream*/, std::span<const Copy> copies) {
  for (const auto [to, from, size] : copies) {
    if (!write(to, from, size).empty()) return Copied::kNever;
  }
  return Copied::kNow;
}

std::unique_ptr<Backend> Backend::load(const std::string &driver_library) {
  const Api api = api_of(driver_library);
  if (api == Api::kCuda) return cuda::CudaBackend::load(driver_library);
  if (api == Api::kOpenMp) return openmp::OpenMpBackend::load(driver_library);
  if (api == Api::kHip) return hip::load_backend();
  fatal("this libhostrpc was built without its back end for " + driver_library);
}

}  // namespace hostrpc
