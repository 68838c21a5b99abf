// The C API's functions that bind modules which the pass has not linked to the calling thread's
// context.
#include "host-rt/api/api.h"
#include "host-rt/base/loader.h"
#include "host-rt/modules/host_symbols.h"
#include "host-rt/modules/named_functions.h"

namespace hostrpc::modules {
namespace {

// hostrpc::module_state<4>.
constexpr const char *kStateSymbol = "_ZN7hostrpc12module_stateILi5EEE";
static_assert(wire::kModuleVersion == 5);

// A program that was built for the CPU device has that loaded.
const char *likely_driver() {
  constexpr const char *kCpuDevice = "libhostrpc-cpu-device.so.0";
  return SharedLibrary::if_loaded(kCpuDevice) ? kCpuDevice : "libcuda.so.1";
}

const cuda::Driver &driver_for_modules() {
  NamedFunctions::instance();  // Made here, so that no service thread has to.
  const cuda::Driver *driver = driver_of(runtime().backend_for_modules(likely_driver()));
  if (driver == nullptr)
    throw Error("libcuda.so.1 was not found; install NVIDIA's driver", HOSTRPC_ERROR_DEVICE);
  return *driver;
}

void attach(const ModuleVariables &variables) {
  try {
    runtime().attach(variables);
  } catch (const Error &error) {
    throw Error(std::string("cannot attach: ") + error.what(), error.status);
  }
}

void attach_by_symbol(void *handle, cuda::Driver::FindGlobal cuda::Driver::*finder) {
  const cuda::Driver &driver = driver_for_modules();
  if (driver.*finder == nullptr) throw Error("this driver cannot load it", HOSTRPC_ERROR_DEVICE);
  cuda::DeviceAddress address = 0;
  size_t size = 0;
  const cuda::Status status = (driver.*finder)(&address, &size, handle, kStateSymbol);
  if (status == cuda::kNotFound ||
      (status == cuda::kSuccess && size != sizeof(wire::ModuleState))) {
    throw Error(
        "it has no host calls that this libhostrpc can serve: compile it again with this "
        "libhostrpc's <hostrpc/hostrpc.h>, from a source that makes one",
        HOSTRPC_ERROR_NOT_FOUND);
  }
  if (status != cuda::kSuccess) {
    throw Error("cannot look into it: " + driver.name_of(status) + "; is its context current?",
                HOSTRPC_ERROR_DEVICE);
  }
  attach({.states = {address}});
}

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
    throw Error("no CUDA source includes <hostrpc/hostrpc.h>", HOSTRPC_ERROR_NOT_FOUND);
  driver_for_modules();
  ModuleVariables variables;
  for (const auto &[number, symbol] : symbols) {
    // A file with no code for this GPU is passed over, and its launches will say so.
    const uint64_t address = symbol.variable_address(symbol.shadow);
    if (address != 0 && symbol.wrapper != nullptr) variables.numbers.emplace_back(address, number);
    if (address != 0 && symbol.wrapper == nullptr) variables.state_pointers.push_back(address);
  }
  if (variables.state_pointers.empty()) {
    throw Error(
        "CUDA cannot load the program's kernels: there is no usable GPU, they were "
        "built for another, or a kernel has faulted",
        HOSTRPC_ERROR_DEVICE);
  }
  attach(variables);
}

}  // namespace
}  // namespace hostrpc::modules

using namespace hostrpc;

hostrpc_status hostrpc_attach_module(CUmod_st *module) {
  return status_outside_calls(__func__, [&] { modules::attach_module(not_null(module)); });
}

hostrpc_status hostrpc_attach_library(CUlib_st *library) {
  return status_outside_calls(__func__, [&] { modules::attach_library(not_null(library)); });
}

hostrpc_status hostrpc_attach_program() {
  return status_outside_calls(__func__, modules::attach_program);
}
