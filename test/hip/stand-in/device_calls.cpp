// Devices, errors, streams and launches.
#include <cstdio>
#include <cstring>
#include <new>
#include <optional>

#include "test/hip/stand-in/calls.h"

using namespace hostrpc::hip_stand_in;

namespace {

constexpr int kGreatestPriority = -1;
// Each holds one block.
constexpr int kMultiprocessors = 4;

// By host address.
std::map<const void *, std::string> &device_names() {
  static auto &names = *new std::map<const void *, std::string>;
  return names;
}

// By the name of the device's pointer to it.
std::map<std::string, void *> &managed_variables() {
  static auto &variables = *new std::map<std::string, void *>;
  return variables;
}

struct Configuration {
  dim3 grid, block;
  size_t shared;
  hipStream_t stream;
};
constinit thread_local std::optional<Configuration> pushed;

hipError_t add_work(hipStream_t stream, Gpu::Work work) {
  if (stream != nullptr && stream->capture != nullptr) {
    stream->capture->nodes.push_back(std::move(work));
  } else {
    gpu_of(stream).enqueue(std::move(work));
  }
  return result(hipSuccess);
}

}  // namespace

extern "C" {

void **__hipRegisterFatBinary(void *binary) { return static_cast<void **>(binary); }
// HIP's teardown waits for every kernel.
void __hipUnregisterFatBinary(void ** /*binary*/) {
  for (Gpu &gpu : gpus()) std::ignore = gpu.wait();
}
void __hipRegisterFunction(void ** /*binary*/, void *stub, char *name) {
  device_names()[stub] = name;
}
void __hipRegisterVar(void ** /*binary*/, void *shadow, char *name) {
  device_names()[shadow] = name;
}
void __hipRegisterManagedVar(void ** /*binary*/, void **pointer, void *value, const char *name,
                             size_t size, unsigned alignment) {
  *pointer = std::memcpy(operator new(size, std::align_val_t{alignment}), value, size);
  managed_variables()[name] = *pointer;
}
void __hipRegisterSurface() { misuse("it has no surfaces"); }
void __hipRegisterTexture() { misuse("it has no textures"); }

hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared, hipStream_t stream) {
  pushed = Configuration{grid, block, shared, stream};
  return result(hipSuccess);
}
hipError_t __hipPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, hipStream_t *stream) {
  if (!pushed) return result(hipErrorMissingConfiguration);
  std::tie(*grid, *block, *shared, *stream) =
      std::tie(pushed->grid, pushed->block, pushed->shared, pushed->stream);
  return result(hipSuccess);
}
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): HIP's names are in its style.
hipError_t hipLaunchKernel(const void *stub, dim3 grid, dim3 block, void **arguments, size_t shared,
                           hipStream_t stream) {
  if (block.x * block.y * block.z > 1024) return result(hipErrorInvalidConfiguration);
  for (const auto &[name, address] : managed_variables()) {
    void *pointer = gpu_of(stream).symbol(name);
    if (pointer == nullptr) misuse("the code lacks the registered variable " + name);
    *static_cast<void **>(pointer) = address;
  }
  return add_work(stream,
                  gpu_of(stream).kernel(device_names().at(stub), grid, block, arguments, shared));
}

hipError_t hipLaunchCooperativeKernel(const void *stub, dim3 grid, dim3 block, void **arguments,
                                      unsigned shared, hipStream_t stream) {
  if (grid.x * grid.y * grid.z > kMultiprocessors) return result(hipErrorCooperativeLaunchTooLarge);
  return add_work(
      stream, gpu_of(stream).kernel(device_names().at(stub), grid, block, arguments, shared, true));
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void * /*stub*/,
                                                        int /*threads*/, size_t /*shared*/) {
  *blocks = 1;
  return result(hipSuccess);
}

// A function's handle here is its stub.
hipError_t hipModuleLaunchKernel(hipFunction_t stub, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned shared, hipStream_t stream,
                                 void **arguments, void ** /*extra*/) {
  return hipLaunchKernel(stub, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, arguments,
                         shared, stream);
}

hipError_t hipGetSymbolAddress(void **address, const void *shadow) {
  *address = gpu_of().expose(device_names().at(shadow));
  return result(*address != nullptr ? hipSuccess : hipErrorInvalidSymbol);
}

hipError_t hipGetLastError() { return std::exchange(last_error, hipSuccess); }
hipError_t hipPeekAtLastError() { return last_error; }
const char *hipGetErrorName(hipError_t status) {
  if (status == hipErrorLaunchFailure) return "hipErrorLaunchFailure";
  if (status == hipErrorInvalidConfiguration) return "hipErrorInvalidConfiguration";
  return status == hipSuccess ? "hipSuccess" : "hipErrorUnknown";
}

hipError_t hipGetDevice(int *device) {
  *device = current_device;
  return result(hipSuccess);
}
hipError_t hipSetDevice(int device) {
  if (device < 0 || device >= kDevices) return result(hipErrorInvalidDevice);
  current_device = device;
  return result(hipSuccess);
}
hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int /*device*/) {
  *value = attribute == hipDeviceAttributeMultiprocessorCount ? kMultiprocessors : 0;
  const bool is_known = *value != 0 || attribute == hipDeviceAttributePageableMemoryAccess;
  return result(is_known ? hipSuccess : hipErrorInvalidValue);
}
hipError_t hipDeviceGetPCIBusId(char *id, int size, int device) {
  std::snprintf(id, size, "ffff:%02x:00.0", device);
  return result(hipSuccess);
}
hipError_t hipDeviceSynchronize() { return result(gpu_of().wait()); }
// As in HIP 7, it reports a fault that it has waited for.
hipError_t hipDeviceReset() {
  const hipError_t status = gpu_of().wait();
  gpu_of().reset();
  ++resets[current_device];
  return result(status);
}

hipError_t hipDeviceGetStreamPriorityRange(int *least, int *greatest) {
  std::tie(*least, *greatest) = std::pair(1, kGreatestPriority);
  return result(hipSuccess);
}
hipError_t hipStreamCreateWithPriority(hipStream_t *stream, unsigned flags, int priority) {
  *stream = new ihipStream_t{current_device, resets[current_device],
                             flags == hipStreamNonBlocking && priority == kGreatestPriority};
  return result(hipSuccess);
}
hipError_t hipStreamCreate(hipStream_t *stream) {
  return hipStreamCreateWithPriority(stream, 0, 0);
}
int hipGetStreamDeviceId(hipStream_t stream) { return stream->device; }
hipError_t hipStreamSynchronize(hipStream_t stream) {
  forbid_during_capture("hipStreamSynchronize");
  Gpu &gpu = gpu_of(stream);
  return result(stream != nullptr && stream->has_own_queue ? gpu.status() : gpu.wait());
}
hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void *data,
                                unsigned /*flags*/) {
  return add_work(stream, [=] { callback(stream, hipSuccess, data); });
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode *mode) {
  std::swap(*mode, capture_mode);
  return result(hipSuccess);
}
hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode /*mode*/) {
  stream->capture = new ihipGraph;
  ++captures;
  return result(hipSuccess);
}
hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus *status) {
  const bool is_capturing = stream != nullptr && stream->capture != nullptr;
  *status = is_capturing ? hipStreamCaptureStatusActive : hipStreamCaptureStatusNone;
  return result(hipSuccess);
}
hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t *graph) {
  *graph = std::exchange(stream->capture, nullptr);
  --captures;
  return result(hipSuccess);
}
hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t *ready, hipGraph_t graph,
                                        unsigned long long /*flags*/) {
  *ready = reinterpret_cast<hipGraphExec_t>(graph);
  return result(hipSuccess);
}
hipError_t hipGraphLaunch(hipGraphExec_t ready, hipStream_t stream) {
  for (const Gpu::Work &node : reinterpret_cast<hipGraph_t>(ready)->nodes)
    gpu_of(stream).enqueue(node);
  return result(hipSuccess);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
