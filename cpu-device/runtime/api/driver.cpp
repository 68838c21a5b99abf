// The driver API's devices, memory, streams and events.
#include <cuda.h>

#include "cpu-device/runtime/api/boxes.h"
#include "cpu-device/runtime/api/driver_calls.h"
#include "cpu-device/runtime/api/stream_calls.h"

using namespace hostrpc::cpu;

namespace {

CUresult then_wait(CUresult result) {
  return result == CUDA_SUCCESS ? cuStreamSynchronize(nullptr) : result;
}

CUresult copy_async(const void *to, const void *from, size_t bytes, cudaMemcpyKind direction,
                    CUstream stream) {
  return driver_call_on(stream, [&](Context &context) {
    context.copy(checked_copy(context, to, from, bytes, direction), stream);
  });
}

template <typename Element>
Fill elements(Context &context, CUdeviceptr to, Element value, size_t count) {
  require(count <= SIZE_MAX / sizeof value);
  const size_t bytes = count * sizeof value;
  return checked_fill(context, pitched(pointer_to(to), bytes, 1), one_row(bytes), value,
                      sizeof value);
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

CUresult cuDeviceCanAccessPeer(int *can_access, CUdevice device, CUdevice peer) {
  return device_call(device, [&] {
    require_ordinal(peer);
    out(can_access) = 0;
  });
}

CUresult cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes) {
  return driver_call([&](Context &context) {
    out(free_bytes) = context.memory().device().free_bytes();
    out(total_bytes) = context.memory().device().total_bytes();
  });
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
  return driver_call_on(stream, [&](Context &context) { out(handle) = context.handle(); });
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

CUresult cuEventSynchronize(CUevent event) {
  return driver_call_on(event, [&](Context &context) { synchronize_event(context, event); });
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  return driver_call_on(
      start, [&](Context &context) { out(milliseconds) = time_between(context, start, end); });
}

CUresult cuEventDestroy_v2(CUevent event) {
  return driver_call_on(event, [&](Context &context) { context.streams().destroy_event(event); });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return driver_call_on(stream,
                        [&](Context &context) { wait_for_event(context, stream, event, flags); });
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *argument) {
  return driver_call_on(stream, [&](Context &context) {
    require(function != nullptr);
    context.submit(stream, cudaGraphNodeTypeHost, [=] { function(argument); });
  });
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy_async(pointer_to(to), pointer_to(from), bytes, cudaMemcpyDefault, stream);
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
  return copy_async(pointer_to(to), from, bytes, cudaMemcpyHostToDevice, stream);
}

CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy_async(to, pointer_to(from), bytes, cudaMemcpyDeviceToHost, stream);
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy_async(pointer_to(to), pointer_to(from), bytes, cudaMemcpyDeviceToDevice, stream);
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return then_wait(cuMemcpyAsync(to, from, bytes, nullptr));
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t bytes) {
  return then_wait(cuMemcpyHtoDAsync_v2(to, from, bytes, nullptr));
}

CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t bytes) {
  return then_wait(cuMemcpyDtoHAsync_v2(to, from, bytes, nullptr));
}

CUresult cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return then_wait(cuMemcpyDtoDAsync_v2(to, from, bytes, nullptr));
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) {
  return driver_call_on(
      stream, [&](Context &context) { context.fill(elements(context, to, value, count), stream); });
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
  return driver_call_on(
      stream, [&](Context &context) { context.fill(elements(context, to, value, count), stream); });
}

CUresult cuMemsetD8_v2(CUdeviceptr to, unsigned char value, size_t count) {
  return driver_call(
      [&](Context &context) { context.fill_for_host(elements(context, to, value, count)); });
}

CUresult cuMemsetD32_v2(CUdeviceptr to, unsigned value, size_t count) {
  return driver_call(
      [&](Context &context) { context.fill_for_host(elements(context, to, value, count)); });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
  return driver_result_of([&] {
    auto exchanged = static_cast<cudaStreamCaptureMode>(out(mode));
    Captures::exchange_thread_mode(exchanged);
    *mode = static_cast<CUstreamCaptureMode>(exchanged);
  });
}

}  // extern "C"
