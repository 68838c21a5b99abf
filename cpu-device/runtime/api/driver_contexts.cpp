// The driver API's contexts, and each thread's stack of them.
#include "cpu-device/runtime/api/driver_calls.h"

using namespace hostrpc::cpu;

namespace {

// Those under the current one. It has no destructor, since exit handlers call CUDA too.
thread_local std::array<CUcontext, 64> covered_contexts;
thread_local size_t covered_context_count = 0;

void make_current(CUcontext handle) {
  if (handle != nullptr) current_device = device_of_context(handle);
  current_context = handle;
}

void push_context(CUcontext handle) {
  require(covered_context_count < covered_contexts.size(), cudaErrorMemoryAllocation);
  CUcontext covered = current_context;
  make_current(handle);
  covered_contexts[covered_context_count++] = covered;
}

void pop_context() {
  make_current(covered_context_count == 0 ? nullptr : covered_contexts[--covered_context_count]);
}

}  // namespace

extern "C" {

CUresult cuDevicePrimaryCtxRetain(CUcontext *handle, CUdevice device) {
  return device_call(device, [&] {
    out(handle) = primary_context(device);
    Runtime::instance().retain(device);
  });
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) {
  return device_call(device, [&] { Runtime::instance().release(device); });
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device) {
  return device_call(device, [&] { Runtime::instance().end(primary_context(device)); });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *is_active) {
  return device_call(device, [&] {
    const std::shared_ptr<Context> context = Runtime::instance().live_context(device);
    out(is_active) = context && context->handle() == primary_context(device);
    out(flags) = *is_active != 0 ? context->flags() : 0;
  });
}

#if CUDA_VERSION >= 13000
CUresult cuCtxCreate(CUcontext *handle, CUctxCreateParams *limits, unsigned flags,
                     CUdevice device) {
#else
CUresult cuCtxCreate(CUcontext *handle, unsigned flags, CUdevice device) {
#endif
  return device_call(device, [&] {
#if CUDA_VERSION >= 13000
    require(!limits || (limits->numExecAffinityParams == 0 && !limits->cigParams),
            cudaErrorNotSupported);
#endif
    require(handle != nullptr);
    *handle = Runtime::instance().create(device, flags);
    push_context(*handle);
  });
}

CUresult cuCtxDestroy_v2(CUcontext handle) {
  return driver_result_of([&] {
    require(!is_stream_thread, cudaErrorNotPermitted);
    require(handle != nullptr);
    require(handle != primary_context(device_of_context(handle)), cudaErrorDeviceUninitialized);
    require(Runtime::instance().end(handle), cudaErrorDeviceUninitialized);
    if (handle == current_context) pop_context();
  });
}

CUresult cuCtxPushCurrent_v2(CUcontext handle) {
  return driver_result_of([&] {
    require(handle != nullptr);
    push_context(handle);
  });
}

CUresult cuCtxPopCurrent_v2(CUcontext *handle) {
  return driver_result_of([&] {
    require(current_context != nullptr, cudaErrorDeviceUninitialized);
    if (handle != nullptr) *handle = current_context;
    pop_context();
  });
}

CUresult cuCtxSetCurrent(CUcontext handle) {
  return driver_result_of([&] { handle != nullptr ? make_current(handle) : pop_context(); });
}

CUresult cuCtxGetCurrent(CUcontext *handle) {
  return driver_result_of([&] { out(handle) = current_context; });
}

CUresult cuCtxGetDevice(CUdevice *device) {
  return driver_call([&](Context &context) { out(device) = context.device(); });
}

CUresult cuCtxSynchronize() {
  return driver_call([](Context &context) { context.synchronize(); });
}

// A context's id is still given after a kernel's fault, until a reset.
CUresult cuCtxGetId(CUcontext handle, unsigned long long *id) {
  if (handle == nullptr && id != nullptr && current_context == primary_context(current_device)) {
    *id = Runtime::instance().known_primary_id(current_device);
    if (*id != 0) return CUDA_SUCCESS;
  }
  return driver_result_of([&] { out(id) = started_context(handle)->id(); });
}

}  // extern "C"
