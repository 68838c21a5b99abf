// The few calls of the driver API that the device has.
#include <cuda.h>

#include "cpu-device/runtime/runtime.h"

using namespace hostrpc::cpu;

namespace {

// The primary context's handle, which a reset does not change.
CUcontext context_handle() { return reinterpret_cast<CUcontext>(&Runtime::instance()); }

// The driver starts no context and leaves the runtime's last error alone. The two APIs give the
// same numbers to the errors that can arise here.
template <typename Body>
CUresult driver_call(Body body) {
  return static_cast<CUresult>(result_of([&] {
    require(has_current_context, cudaErrorDeviceUninitialized);
    const std::shared_ptr<Context> context = Runtime::instance().live_context();
    require(context != nullptr, cudaErrorContextIsDestroyed);
    context->check();
    body(*context);
  }));
}

void require_device(Context &context, CUdeviceptr address, size_t bytes) {
  require(bytes == 0 || context.memory().view(address, bytes).kind != Memory::Kind::kPageable);
}

}  // namespace

extern "C" {

CUresult cuCtxGetCurrent(CUcontext *handle) {
  return static_cast<CUresult>(
      result_of([&] { out(handle) = has_current_context ? context_handle() : nullptr; }));
}

// This still answers after a kernel's fault.
CUresult cuCtxGetId(CUcontext handle, unsigned long long *id) {
  return static_cast<CUresult>(result_of([&] {
    require(handle ? handle == context_handle() : has_current_context,
            cudaErrorDeviceUninitialized);
    const std::shared_ptr<Context> context = Runtime::instance().live_context();
    require(context != nullptr, cudaErrorContextIsDestroyed);
    out(id) = context->id();
  }));
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes) {
  return driver_call([&](Context &context) {
    require(bytes != 0);
    out(address) = context.memory().device().allocate(bytes);
  });
}

CUresult cuMemHostAlloc(void **pointer, size_t bytes, unsigned flags) {
  return driver_call([&](Context &context) {
    require(flags <=
            (CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED));
    out(pointer) =
        bytes == 0 ? nullptr : reinterpret_cast<void *>(context.memory().pinned().allocate(bytes));
  });
}

CUresult cuMemHostRegister_v2(void *start, size_t bytes, unsigned flags) {
  return driver_call([&](Context &context) {
    require(flags <= (CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP),
            cudaErrorNotSupported);
    context.memory().register_host(start, bytes);
  });
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *address, void *host_pointer, unsigned flags) {
  return driver_call([&](Context &context) {
    require(flags == 0);
    out(address) = context.memory().device_address_of(host_pointer);
  });
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  return driver_call([&](Context &context) {
    require(flags <= CU_STREAM_NON_BLOCKING);
    out(stream) = context.streams().create(flags != CU_STREAM_NON_BLOCKING);
  });
}

CUresult cuStreamDestroy_v2(CUstream stream) {
  return driver_call([&](Context &context) { context.streams().destroy(stream); });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return driver_call([&](Context &context) { context.synchronize(stream); });
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
  return driver_call([&](Context &context) {
    require_device(context, to, bytes);
    context.copy(to, address_of(from), bytes, stream);
  });
}

CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return driver_call([&](Context &context) {
    require_device(context, from, bytes);
    context.copy(address_of(to), from, bytes, stream);
  });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
  return driver_call([&](Context &context) { context.fill(to, value, bytes, stream); });
}

// No stream is ever captured, so the mode is only remembered.
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
  thread_local CUstreamCaptureMode current = CU_STREAM_CAPTURE_MODE_GLOBAL;
  return static_cast<CUresult>(result_of([&] { std::swap(out(mode), current); }));
}

}  // extern "C"
