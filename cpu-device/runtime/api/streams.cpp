// The runtime API's calls for streams and events.
#include <cuda_runtime_api.h>

#include "cpu-device/runtime/api/stream_calls.h"

using namespace hostrpc::cpu;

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
  return call_on(stream, [&](Context &context) { context.destroy_stream(stream); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call_on(stream, [&](Context &context) { context.synchronize(stream); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return call_on(stream, [&](Context &context) { query_stream(context, stream); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return call_on(stream, [&](Context &context) {
    require(flags == cudaEventWaitDefault);
    Streams &streams = context.streams();
    Streams::Marks marks = usable_context_of(event)->streams().marks_of(event);
    if (Captures::instance().take_wait(streams.name_of(stream), event, !marks.empty())) return;
    streams.make_wait(stream, std::move(marks));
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

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return call_on(event, [&](Context &context) { query_event(context, event); });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return call_on(event, [&](Context &context) {
    check_real_event(event);
    context.streams().wait_for(event);
    context.check();
  });
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return call_on(start, [&](Context &context) {
    for (cudaEvent_t event : {start, end}) Captures::instance().check_not_captured(event);
    out(milliseconds) = context.streams().milliseconds_between(start, end);
  });
}

}  // extern "C"
