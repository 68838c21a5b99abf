// The runtime API's calls for the device as a whole.
#include <cuda_runtime_api.h>

#include "cpu-device/runtime/api/calls.h"

using namespace hostrpc::cpu;

namespace {

constexpr uint64_t kMaxStackLimit = 512 * kKiB;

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
    current_context = nullptr;
    Runtime::instance().context();
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return context_call([&](Context &context) {
    Context::check_flags(flags);
    context.set_flags(flags);
  });
}

cudaError_t cudaGetDeviceFlags(unsigned *flags) {
  return context_call([&](Context &context) { out(flags) = context.flags() | cudaDeviceMapHost; });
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

cudaError_t cudaDeviceCanAccessPeer(int *can_access, int device, int peer) {
  return plain_call([&] {
    for (const int ordinal : {device, peer}) require_ordinal(ordinal);
    out(can_access) = 0;
  });
}

cudaError_t cudaDeviceGetP2PAttribute(int *value, cudaDeviceP2PAttr /*attribute*/, int device,
                                      int peer) {
  if (device != peer) return cudaDeviceCanAccessPeer(value, device, peer);
  return plain_call([] { throw Failure{cudaErrorInvalidDevice}; });
}

// This and the next are CUDA's answers for devices that cannot reach each other.
cudaError_t cudaDeviceEnablePeerAccess(int /*peer*/, unsigned /*flags*/) {
  return context_call([](Context &) { throw Failure{cudaErrorInvalidDevice}; });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return context_call([&](Context &) {
    require_ordinal(peer);
    throw Failure{cudaErrorPeerAccessNotEnabled};
  });
}

cudaError_t cudaDeviceSynchronize() {
  return context_call([](Context &context) { context.synchronize(); });
}

cudaError_t cudaDeviceReset() {
  last_error = cudaSuccess;
  return plain_call([] {
    require(!is_stream_thread, cudaErrorNotPermitted);
    Runtime::instance().end(primary_context(current_device));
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
