#include "host-rt/api/attach.h"

#include <dlfcn.h>

#include "host-rt/backends/cuda/backend.h"
#include "host-rt/modules/api_error.h"
#include "host-rt/modules/host_symbols.h"
#include "host-rt/modules/named_functions.h"
#include "host-rt/runtime/runtime.h"

namespace hostrpc::modules {
namespace {

// hostrpc::module_state<1>.
constexpr const char *kStateSymbol = "_ZN7hostrpc12module_stateILi1EEE";
static_assert(wire::kModuleVersion == 1);

// A program that was built for the CPU device has that loaded.
const char *likely_driver() {
  constexpr const char *kCpuDevice = "libhostrpc-cpu-device.so.0";
  return dlopen(kCpuDevice, RTLD_LAZY | RTLD_NOLOAD) != nullptr ? kCpuDevice : "libcuda.so.1";
}

const cuda::Driver &driver_for_modules() {
  NamedFunctions::instance();  // Made here, so that no service thread has to.
  const Backend *backend = Runtime::instance().backend_for_modules(likely_driver());
  if (backend == nullptr)
    throw ApiError(HOSTRPC_ERROR_DEVICE, "libcuda.so.1 was not found; install NVIDIA's driver");
  return static_cast<const cuda::CudaBackend *>(backend)->driver();
}

void attach(const ModuleVariables &variables) {
  const Failure failure = Runtime::instance().attach(variables);
  if (!failure.empty()) throw ApiError(HOSTRPC_ERROR_DEVICE, "cannot attach: " + failure);
}

void attach_by_symbol(void *handle, cuda::Driver::FindGlobal cuda::Driver::*finder) {
  const cuda::Driver &driver = driver_for_modules();
  if (driver.*finder == nullptr) throw ApiError(HOSTRPC_ERROR_DEVICE, "this driver cannot load it");
  cuda::DeviceAddress address = 0;
  size_t size = 0;
  const cuda::Status status = (driver.*finder)(&address, &size, handle, kStateSymbol);
  if (status == cuda::kNotFound ||
      (status == cuda::kSuccess && size != sizeof(wire::ModuleState))) {
    throw ApiError(HOSTRPC_ERROR_NOT_FOUND,
                   "it has no host calls: its source must include <hostrpc/hostrpc.h>, of this "
                   "release or an earlier one, and make one");
  }
  if (status != cuda::kSuccess) {
    throw ApiError(HOSTRPC_ERROR_DEVICE,
                   "cannot look into it: " + driver.name_of(status) + "; is its context current?");
  }
  attach({.states = {address}});
}

}  // namespace

void attach_module(void *module) {
  attach_by_symbol(module, &cuda::Driver::module_get_global);
  driver_for_modules().load_kernels(module);
}

void attach_library(void *library) {
  attach_by_symbol(library, &cuda::Driver::library_get_global);
  const cuda::Driver &driver = driver_for_modules();
  void *module = nullptr;
  if (driver.library_get_module != nullptr &&
      driver.library_get_module(&module, library) == cuda::kSuccess)
    driver.load_kernels(module);
}

void attach_program() {
  const HostSymbols::ByNumber symbols = HostSymbols::instance().loaded();
  if (symbols.empty())
    throw ApiError(HOSTRPC_ERROR_NOT_FOUND, "no CUDA source includes <hostrpc/hostrpc.h>");
  driver_for_modules();
  ModuleVariables variables;
  for (const auto &[number, symbol] : symbols) {
    // A file with no code for this GPU is passed over, and its launches will say so.
    const uint64_t address = symbol.variable_address(symbol.shadow);
    if (address != 0 && symbol.wrapper != nullptr) variables.numbers.emplace_back(address, number);
    if (address != 0 && symbol.wrapper == nullptr) variables.state_pointers.push_back(address);
  }
  if (variables.state_pointers.empty()) {
    throw ApiError(HOSTRPC_ERROR_DEVICE,
                   "CUDA cannot load the program's kernels: there is no usable GPU, they were "
                   "built for another, or a kernel has faulted");
  }
  attach(variables);
}

}  // namespace hostrpc::modules
