// What the runtime API and the driver API both do with streams and events.
#pragma once

#include "cpu-device/runtime/api/calls.h"

namespace hostrpc::cpu {

// Work that a fault has dropped counts as done, so the fault is looked for afterwards.
inline void require_done(const Context &context, bool is_done) {
  context.check();
  require(is_done, cudaErrorNotReady);
}

inline void check_real_event(cudaEvent_t event) {
  Captures::instance().check_not_captured(event);
  Captures::instance().check_unsafe_call();
}

inline void query_stream(Context &context, cudaStream_t stream) {
  context.check_not_captured(stream);
  Captures::instance().check_unsafe_call();
  require_done(context, context.streams().is_clear(stream));
}

inline cudaEvent_t create_event(Context &context, unsigned flags) {
  require(flags <= (cudaEventBlockingSync | cudaEventDisableTiming));
  return context.streams().create_event((flags & cudaEventDisableTiming) == 0);
}

inline void record_event(Context &context, cudaEvent_t event, cudaStream_t stream) {
  Streams &streams = context.streams();
  streams.marks_of(event);  // Fails unless the event is of the stream's device.
  if (Captures::instance().take_record(streams.name_of(stream), event)) return;
  streams.record(event, stream);
}

inline void query_event(Context &context, cudaEvent_t event) {
  check_real_event(event);
  require_done(context, context.streams().has_happened(event));
}

inline void synchronize_event(Context &context, cudaEvent_t event) {
  check_real_event(event);
  context.streams().wait_for(event);
  context.check();
}

inline void wait_for_event(Context &context, cudaStream_t stream, cudaEvent_t event,
                           unsigned flags) {
  require(flags == cudaEventWaitDefault);
  Streams &streams = context.streams();
  const std::shared_ptr<Context> owner =
      usable_context_of(event, [] { return Runtime::instance().live_context(current_device); });
  Streams::Marks marks = owner->streams().marks_of(event);
  if (Captures::instance().take_wait(streams.name_of(stream), event, !marks.empty())) return;
  streams.make_wait(stream, std::move(marks));
}

inline float time_between(Context &context, cudaEvent_t start, cudaEvent_t end) {
  for (cudaEvent_t event : {start, end}) Captures::instance().check_not_captured(event);
  return context.streams().milliseconds_between(start, end);
}

}  // namespace hostrpc::cpu
