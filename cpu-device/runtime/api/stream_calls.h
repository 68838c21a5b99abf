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

}  // namespace hostrpc::cpu
