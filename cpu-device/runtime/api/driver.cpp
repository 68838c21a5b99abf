// The few calls of the driver API that the device has.
#include <cuda.h>

#include "cpu-device/runtime/api/allocators.h"
#include "cpu-device/runtime/api/stream_calls.h"

using namespace hostrpc::cpu;

namespace {

// A primary context's handle, which a reset does not change.
CUcontext context_handle(int device) {
  static std::array<char, kMaxDevices> contexts;
  return reinterpret_cast<CUcontext>(&contexts[device]);
}

int device_of_context(CUcontext handle) {
  for (int device = 0; device < device_count(); ++device) {
    if (handle == context_handle(device)) return device;
  }
  throw Failure{cudaErrorDeviceUninitialized};
}

// The driver starts no context. Null stands for the current one.
std::shared_ptr<Context> started_context(CUcontext handle = nullptr) {
  require(handle != nullptr || has_current_context, cudaErrorDeviceUninitialized);
  const int device = handle ? device_of_context(handle) : current_device;
  Runtime::instance().check_past_fault(device);
  std::shared_ptr<Context> context = Runtime::instance().live_context(device);
  require(context != nullptr, cudaErrorContextIsDestroyed);
  return context;
}

template <typename Body>
CUresult driver_call_on(const void *handle, Body body) {
  return driver_result_of(
      [&] { body(*usable_context_of(handle, [] { return started_context(); })); });
}

template <typename Body>
CUresult driver_call(Body body) {
  return driver_call_on(nullptr, body);
}

template <typename Body>
CUresult device_call(CUdevice device, Body body) {
  return driver_result_of([&] {
    require_ordinal(device);
    require(!is_stream_thread, cudaErrorNotPermitted);
    body();
  });
}

CUresult then_wait(CUresult result) {
  return result == CUDA_SUCCESS ? cuStreamSynchronize(nullptr) : result;
}

Memory::View device_view(Context &context, CUdeviceptr address, size_t bytes) {
  const Memory::View view = view_of(context, address, bytes);
  require(view.kind != Memory::Kind::kPageable);
  return view;
}

}  // namespace

extern "C" {

CUresult cuInit(unsigned flags) { return flags == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE; }

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  return device_call(ordinal, [&] { out(device) = ordinal; });
}

CUresult cuDeviceGetCount(int *count) {
  return driver_result_of([&] { out(count) = device_count(); });
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *pool, CUdevice device) {
  return device_call(device, [&] { out(pool) = default_pool(device); });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *handle, CUdevice device) {
  return device_call(device, [&] {
    out(handle) = context_handle(device);
    Runtime::instance().retain(device);
  });
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) {
  return device_call(device, [&] { Runtime::instance().release(device); });
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device) {
  return device_call(device, [&] { Runtime::instance().reset(device); });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *is_active) {
  return device_call(device, [&] {
    out(flags) = 0;
    out(is_active) = Runtime::instance().live_context(device) != nullptr;
  });
}

CUresult cuCtxSetCurrent(CUcontext handle) {
  return driver_result_of([&] {
    if (handle != nullptr) current_device = device_of_context(handle);
    has_current_context = handle != nullptr;
  });
}

CUresult cuCtxGetDevice(CUdevice *device) {
  return driver_call([&](Context &context) { out(device) = context.device(); });
}

CUresult cuCtxSynchronize() {
  return driver_call([](Context &context) { context.synchronize(); });
}

CUresult cuCtxGetCurrent(CUcontext *handle) {
  return driver_result_of(
      [&] { out(handle) = has_current_context ? context_handle(current_device) : nullptr; });
}

// A context's id is still given after a kernel's fault, until a reset.
CUresult cuCtxGetId(CUcontext handle, unsigned long long *id) {
  if (handle == nullptr && id != nullptr && has_current_context) {
    *id = Runtime::instance().known_context_id(current_device);
    if (*id != 0) return CUDA_SUCCESS;
  }
  return driver_result_of([&] { out(id) = started_context(handle)->id(); });
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes) {
  return driver_call(unsafe_in_capture([&](Context &context) {
    require(bytes != 0);
    out(address) = context.memory().device().allocate(bytes);
  }));
}

CUresult cuMemAllocPitch_v2(CUdeviceptr *address, size_t *pitch, size_t width, size_t rows,
                            unsigned element_bytes) {
  return driver_call(unsafe_in_capture([&](Context &context) {
    require(width != 0 && rows != 0);
    require(element_bytes == 4 || element_bytes == 8 || element_bytes == 16);
    out(address) = allocate_rows(context, out(pitch), width, rows);
  }));
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t bytes, unsigned flags) {
  return driver_call(unsafe_in_capture([&](Context &context) {
    require(bytes != 0 && (flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST));
    out(address) = context.memory().managed().allocate(bytes);
  }));
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *address, size_t bytes, CUmemoryPool pool,
                                 CUstream stream) {
  return driver_call_on(stream, [&](Context &context) {
    out(address) = allocate_in_stream(context, bytes, pool, stream);
  });
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t bytes, CUstream stream) {
  return cuMemAllocFromPoolAsync(address, bytes,
                                 default_pool(device_of(stream).value_or(current_device)), stream);
}

CUresult cuMemHostAlloc(void **pointer, size_t bytes, unsigned flags) {
  return driver_call(unsafe_in_capture([&](Context &context) {
    require(flags <=
            (CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED));
    out(pointer) = pointer_to(allocate(context.memory().pinned(), bytes));
  }));
}

CUresult cuMemAllocHost_v2(void **pointer, size_t bytes) {
  return cuMemHostAlloc(pointer, bytes, 0);
}

CUresult cuMemFree_v2(CUdeviceptr address) {
  return driver_call(
      unsafe_in_capture([&](Context &context) { free_when_idle(context, address); }));
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return driver_call_on(stream,
                        [&](Context &context) { free_in_stream(context, address, stream); });
}

CUresult cuMemFreeHost(void *pointer) {
  return driver_call(
      unsafe_in_capture([&](Context &context) { free_host_memory(context, address_of(pointer)); }));
}

CUresult cuMemHostRegister_v2(void *start, size_t bytes, unsigned flags) {
  return driver_call(
      unsafe_in_capture([&](Context &context) { register_host(context, start, bytes, flags); }));
}

CUresult cuMemHostUnregister(void *start) {
  return driver_call(unsafe_in_capture([&](Context &context) { unregister_host(context, start); }));
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *address, void *host_pointer, unsigned flags) {
  return driver_call([&](Context &context) {
    require(flags == 0);
    out(address) = device_address_of(context, host_pointer);
  });
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  return driver_call([&](Context &context) {
    require(flags <= CU_STREAM_NON_BLOCKING);
    out(stream) = context.streams().create(flags != CU_STREAM_NON_BLOCKING);
  });
}

CUresult cuStreamDestroy_v2(CUstream stream) {
  return driver_call_on(stream, [&](Context &context) { context.destroy_stream(stream); });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return driver_call_on(stream, [&](Context &context) { context.synchronize(stream); });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
  return driver_call_on(stream, [&](Context &context) {
    out(status) = static_cast<CUstreamCaptureStatus>(
        Captures::instance().status(context.streams().name_of(stream)));
  });
}

CUresult cuStreamQuery(CUstream stream) {
  return driver_call_on(stream, [&](Context &context) { query_stream(context, stream); });
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *handle) {
  return driver_call_on(stream,
                        [&](Context &context) { out(handle) = context_handle(context.device()); });
}

// No handle is used twice.
CUresult cuStreamGetId(CUstream stream, unsigned long long *id) {
  return driver_call_on(stream, [&](Context &context) {
    out(id) = address_of(context.streams().name_of(stream).handle);
  });
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  return driver_call([&](Context &context) { out(event) = create_event(context, flags); });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return driver_call_on(stream, [&](Context &context) { record_event(context, event, stream); });
}

CUresult cuEventQuery(CUevent event) {
  return driver_call_on(event, [&](Context &context) { query_event(context, event); });
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *argument) {
  return driver_call_on(stream, [&](Context &context) {
    require(function != nullptr);
    context.submit(stream, [=] { function(argument); });
  });
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
  return driver_call_on(stream, [&](Context &context) {
    if (bytes == 0) return;
    context.copy(device_view(context, to, bytes), view_of(context, address_of(from), bytes), bytes,
                 stream);
  });
}

CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return driver_call_on(stream, [&](Context &context) {
    if (bytes == 0) return;
    context.copy(view_of(context, address_of(to), bytes), device_view(context, from, bytes), bytes,
                 stream);
  });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
  return driver_call_on(stream, [&](Context &context) {
    if (bytes != 0) context.fill(view_of(context, to, bytes), value, bytes, stream);
  });
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t bytes) {
  return then_wait(cuMemcpyHtoDAsync_v2(to, from, bytes, nullptr));
}

CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t bytes) {
  return then_wait(cuMemcpyDtoHAsync_v2(to, from, bytes, nullptr));
}

CUresult cuMemsetD8_v2(CUdeviceptr to, unsigned char value, size_t bytes) {
  return driver_call([&](Context &context) {
    if (bytes != 0) context.fill_for_host(view_of(context, to, bytes), value, bytes);
  });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
  return driver_result_of([&] {
    auto exchanged = static_cast<cudaStreamCaptureMode>(out(mode));
    Captures::exchange_thread_mode(exchanged);
    *mode = static_cast<CUstreamCaptureMode>(exchanged);
  });
}

}  // extern "C"
