// The calls that compilers generate: registration of images, and launches.
#include <cuda_runtime_api.h>

#include <span>

#include "cpu-device/runtime/api/calls.h"
#include "cpu-device/runtime/base/settings.h"
#include "cpu-device/runtime/context/kernels.h"
#include "cpu-device/runtime/process/bus_counter.h"
#include "cpu-device/runtime/process/managed_variables.h"

using namespace hostrpc::cpu;

namespace {

struct FatBinaryWrapper {
  int32_t magic;
  int32_t version;
  const void *image;
  const void *unused;
};

// A handle is the address of the program's wrapper.
const void *image_of(void **handle) { return reinterpret_cast<FatBinaryWrapper *>(handle)->image; }

void add_symbol(void **handle, const void *host_address, const char *name) {
  plain_call([&] { Runtime::instance().add_symbol(host_address, {image_of(handle), name}); });
}

// A stack, as a launch's arguments may launch kernels themselves. It has no destructor, since
// exit handlers launch kernels too.
thread_local std::array<LaunchShape, 16> pending_shapes;
thread_local size_t pending_shape_count = 0;

void apply(const cudaLaunchAttribute &attribute, LaunchShape &shape) {
  const cudaLaunchAttributeValue &value = attribute.val;
  switch (attribute.id) {
    case cudaLaunchAttributeIgnore:
    case cudaLaunchAttributePriority:
    case cudaLaunchAttributeMemSyncDomain:
    case cudaLaunchAttributeMemSyncDomainMap:
    case cudaLaunchAttributeProgrammaticStreamSerialization: return;  // Allows an early start.
    case cudaLaunchAttributeCooperative: shape.is_cooperative = value.cooperative != 0; return;
    case cudaLaunchAttributeClusterDimension:
      if ((value.clusterDim.x | value.clusterDim.y | value.clusterDim.z) > 1) lacks("a cluster");
      return;
    default: lacks("this attribute of a launch");
  }
}

}  // namespace

extern "C" {

void **__cudaRegisterFatBinary(void *wrapper) {
  auto **handle = static_cast<void **>(wrapper);
  BusCounter::instance().note_image(image_of(handle));
  note_if_hostile(image_of(handle));
  return handle;
}

void __cudaRegisterFatBinaryEnd(void ** /*handle*/) {
  // Images are loaded at their first use in each context.
}

void __cudaUnregisterFatBinary(void **handle) {
  plain_call([&] { Runtime::instance().remove_image(image_of(handle)); });
  Kernels::instance().remove_image(image_of(handle));
  ManagedVariables::instance().remove_image(image_of(handle));
}

int __cudaRegisterFunction(void **handle, const char *stub, char * /*device_function*/,
                           const char *name, int /*thread_limit*/, uint3 * /*tid*/, uint3 * /*bid*/,
                           dim3 * /*block*/, dim3 * /*grid*/, int * /*warp_size*/) {
  add_symbol(handle, stub, name);
  Kernels::instance().add(image_of(handle), stub);
  return 0;
}

void __cudaRegisterVar(void **handle, char *shadow, char * /*device_address*/, const char *name,
                       int /*is_extern*/, size_t /*bytes*/, int /*is_constant*/, int /*global*/) {
  add_symbol(handle, shadow, name);
}

void __cudaRegisterManagedVar(void **handle, void **host_pointer, char * /*device_address*/,
                              const char *name, int /*is_extern*/, size_t /*bytes*/,
                              int /*is_constant*/, int /*global*/) {
  add_symbol(handle, static_cast<void *>(host_pointer), name);
  plain_call([&] { ManagedVariables::instance().add(image_of(handle), name, host_pointer); });
}

// Loading the image sets the host's pointers to its __managed__ variables.
char __cudaInitModule(void **handle) {
  const auto load = [&](Context &context) { context.loaded(image_of(handle)); };
  return context_call(load) == cudaSuccess ? 1 : 0;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream) {
  return plain_call([&] {
    require(pending_shape_count < pending_shapes.size(), cudaErrorInvalidConfiguration);
    pending_shapes[pending_shape_count++] = {grid, block, shared_bytes, stream};
  });
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                       cudaStream_t *stream) {
  return plain_call([&] {
    require(pending_shape_count != 0, cudaErrorMissingConfiguration);
    const LaunchShape &shape = pending_shapes[--pending_shape_count];
    *grid = shape.grid;
    *block = shape.block;
    *shared_bytes = shape.shared_bytes;
    *stream = shape.stream;
  });
}

// Unlike most calls, this fails for a stream of another device than the current one.
cudaError_t cudaLaunchKernel(const void *stub, dim3 grid, dim3 block, void **arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  return context_call([&](Context &context) {
    context.launch(Kernels::instance().use(context, stub), {grid, block, shared_bytes, stream},
                   arguments);
  });
}

cudaError_t cudaLaunchCooperativeKernel(const void *stub, dim3 grid, dim3 block, void **arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
  return context_call([&](Context &context) {
    context.launch(Kernels::instance().use(context, stub),
                   {grid, block, shared_bytes, stream, /*is_cooperative=*/true}, arguments);
  });
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *stub,
                                void **arguments) {
  return context_call([&](Context &context) {
    require(config != nullptr && (config->attrs != nullptr || config->numAttrs == 0));
    LaunchShape shape{config->gridDim, config->blockDim, config->dynamicSmemBytes, config->stream};
    for (const cudaLaunchAttribute &attribute : std::span(config->attrs, config->numAttrs)) {
      apply(attribute, shape);
    }
    context.launch(Kernels::instance().use(context, stub), shape, arguments);
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *argument) {
  return call_on(stream, [&](Context &context) {
    require(function != nullptr);
    context.submit(stream, cudaGraphNodeTypeHost, [=] { function(argument); });
  });
}

}  // extern "C"
