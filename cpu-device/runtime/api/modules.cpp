// The driver's view of the images that are linked into the program. None can be loaded from a file.
#include <cuda_runtime_api.h>

#include "cpu-device/runtime/api/driver_calls.h"
#include "cpu-device/runtime/context/kernels.h"

using namespace hostrpc::cpu;

// A function's handle is its host stub, and a module's is its image.
extern "C" {

cudaError_t cudaGetFuncBySymbol(cudaFunction_t *function, const void *stub) {
  return context_call([&](Context &context) {
    Kernels::instance().use(context, stub);
    out(function) = static_cast<cudaFunction_t>(const_cast<void *>(stub));
  });
}

CUresult cuFuncGetModule(CUmodule *module, CUfunction function) {
  return driver_result_of([&] {
    const Symbol symbol = Runtime::instance().symbol(function, cudaErrorInvalidResourceHandle);
    out(module) = static_cast<CUmodule>(const_cast<void *>(symbol.image));
  });
}

CUresult cuModuleGetFunctionCount(unsigned *count, CUmodule module) {
  return driver_result_of([&] {
    require(Runtime::instance().has_image(module), cudaErrorInvalidResourceHandle);
    out(count) = Kernels::instance().stubs_of(module).size();
  });
}

CUresult cuModuleEnumerateFunctions(CUfunction *functions, unsigned count, CUmodule module) {
  return driver_result_of([&] {
    require(Runtime::instance().has_image(module), cudaErrorInvalidResourceHandle);
    require(functions != nullptr);
    const std::vector<const void *> stubs = Kernels::instance().stubs_of(module);
    for (size_t i = 0; i < count && i < stubs.size(); ++i)
      functions[i] = static_cast<CUfunction>(const_cast<void *>(stubs[i]));
  });
}

CUresult cuFuncLoad(CUfunction function) {
  return driver_result_of([&] {
    require(current_context != nullptr, cudaErrorDeviceUninitialized);
    Runtime::instance().symbol(function, cudaErrorInvalidResourceHandle);
    Kernels::instance().load(*usable_context_of(nullptr), function);
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **arguments, void **extra) {
  const CUresult result = driver_call([&](Context &context) {
    if (extra != nullptr) lacks("passing a kernel's arguments in `extra`");
    Runtime::instance().symbol(function, cudaErrorInvalidResourceHandle);
    context.launch(Kernels::instance().use(context, function),
                   {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream},
                   arguments);
  });
  return static_cast<cudaError_t>(result) == cudaErrorInvalidConfiguration
             ? CUDA_ERROR_INVALID_VALUE
             : result;
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr *address, size_t *bytes, CUmodule module,
                              const char *name) {
  const cudaError_t error = result_of([&] {
    require(current_context != nullptr, cudaErrorDeviceUninitialized);
    require(name != nullptr);
    require(Runtime::instance().has_image(module), cudaErrorInvalidResourceHandle);
    const VariableEntry variable = usable_context_of(nullptr)->variable({module, name});
    if (address != nullptr) *address = variable.address;
    if (bytes != nullptr) *bytes = variable.bytes;
  });
  return error == cudaErrorInvalidSymbol ? CUDA_ERROR_NOT_FOUND : static_cast<CUresult>(error);
}

}  // extern "C"
