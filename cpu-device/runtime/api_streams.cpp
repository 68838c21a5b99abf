// The runtime API's calls for streams and events.
#include <cuda_runtime_api.h>

#include "cpu-device/runtime/runtime.h"

using namespace hostrpc::cpu;

namespace {

// Work that a fault has dropped counts as done, so the fault is looked for afterwards.
void require_done(const Context &context, bool is_done) {
  context.check();
  require(is_done, cudaErrorNotReady);
}

}  // namespace

extern "C" {

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
  return context_call([&](Context &context) {
    require(flags <= cudaStreamNonBlocking);
    out(stream) = context.streams().create(flags != cudaStreamNonBlocking);
  });
}

cudaError_t cudaStreamCreate(cudaStream_t *stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return context_call([&](Context &context) { context.streams().destroy(stream); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return context_call([&](Context &context) { context.synchronize(stream); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return context_call(
      [&](Context &context) { require_done(context, context.streams().is_clear(stream)); });
}

// The device has no graphs.
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus *status) {
  return context_call([&](Context &context) {
    context.streams().check_handle(stream);
    out(status) = cudaStreamCaptureStatusNone;
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return context_call([&](Context &context) {
    require(flags == cudaEventWaitDefault);
    context.streams().make_wait(stream, event);
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
  return context_call([&](Context &context) {
    require(flags <= (cudaEventBlockingSync | cudaEventDisableTiming));
    out(event) = context.streams().create_event((flags & cudaEventDisableTiming) == 0);
  });
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
  return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return context_call([&](Context &context) { context.streams().destroy_event(event); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return context_call([&](Context &context) { context.streams().record(event, stream); });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return context_call(
      [&](Context &context) { require_done(context, context.streams().has_happened(event)); });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return context_call([&](Context &context) {
    context.streams().wait_for(event);
    context.check();
  });
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return context_call([&](Context &context) {
    out(milliseconds) = context.streams().milliseconds_between(start, end);
  });
}

}  // extern "C"
