// The runtime API's calls for streams and events.
#include <cuda_runtime_api.h>

#include "cpu-device/runtime/api/stream_calls.h"

using namespace hostrpc::cpu;

namespace {

template <typename Value, typename Describe>
cudaError_t describe_stream(cudaStream_t stream, Value *value, Describe describe) {
  return call_on(
      stream, [&](Context &context) { out(value) = describe(context.streams().name_of(stream)); });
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

// A device without priorities has the range 0 to 0, to which any priority is clamped.
cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest) {
  return context_call([&](Context &) {
    for (int *priority : {least, greatest}) {
      if (priority != nullptr) *priority = 0;
    }
  });
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int /*priority*/) {
  return cudaStreamCreateWithFlags(stream, flags);
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int *priority) {
  return describe_stream(stream, priority, [](const StreamName &) { return 0; });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned *flags) {
  return describe_stream(stream, flags, [](const StreamName &name) {
    return name.is_blocking ? cudaStreamDefault : cudaStreamNonBlocking;
  });
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long *id) {
  return describe_stream(stream, id,
                         [](const StreamName &name) { return address_of(name.handle); });
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int *device) {
  return describe_stream(stream, device, [](const StreamName &name) { return name.device; });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call_on(stream, [&](Context &context) { context.destroy_stream(stream); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call_on(stream, [&](Context &context) { context.synchronize(stream); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return call_on(stream, [&](Context &context) { query_stream(context, stream); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return call_on(stream, [&](Context &context) { wait_for_event(context, stream, event, flags); });
}

// Unlike a host function, a callback runs after a fault too.
cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback,
                                  void *argument, unsigned flags) {
  return call_on(stream, [&](Context &context) {
    require(callback != nullptr && flags == 0);
    context.check_not_captured(stream);
    context.streams().submit(stream,
                             [=, &context] { callback(stream, context.sticky_error(), argument); });
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
  return context_call([&](Context &context) { out(event) = create_event(context, flags); });
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
  return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return call_on(event, [&](Context &context) { context.streams().destroy_event(event); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return call_on(stream, [&](Context &context) { record_event(context, event, stream); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return call_on(stream, [&](Context &context) {
    if (flags == cudaEventRecordExternal) lacks("cudaEventRecordExternal");
    require(flags == cudaEventRecordDefault);
    record_event(context, event, stream);
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return call_on(event, [&](Context &context) { query_event(context, event); });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return call_on(event, [&](Context &context) { synchronize_event(context, event); });
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return call_on(start,
                 [&](Context &context) { out(milliseconds) = time_between(context, start, end); });
}

}  // extern "C"
