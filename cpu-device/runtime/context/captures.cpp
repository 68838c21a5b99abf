#include "cpu-device/runtime/context/captures.h"

#include <algorithm>

#include "cpu-device/runtime/context/context.h"

namespace hostrpc::cpu {
namespace {

thread_local cudaStreamCaptureMode thread_capture_mode = cudaStreamCaptureModeGlobal;

void require_mode(cudaStreamCaptureMode mode) {
  require(static_cast<unsigned>(mode) <= cudaStreamCaptureModeRelaxed);
}

}  // namespace

Captures &Captures::instance() {
  static auto *const captures = new Captures;
  return *captures;
}

void Captures::exchange_thread_mode(cudaStreamCaptureMode &mode) {
  require_mode(mode);
  std::swap(mode, thread_capture_mode);
}

bool Captures::Capture::is_implied_by(const StreamName &stream) const {
  return stream.handle == cudaStreamLegacy && std::ranges::any_of(streams, [&](const auto &entry) {
           return entry.second.name.is_blocking && entry.second.name.device == stream.device;
         });
}

void Captures::Capture::invalidate(cudaError_t error) {
  is_invalidated = true;
  throw Failure{error};
}

template <typename Conflicts>
void Captures::refuse_if_any(Conflicts conflicts, cudaError_t error) {
  bool has_conflict = false;
  for (Capture &capture : captures_) {
    if (conflicts(capture)) has_conflict = capture.is_invalidated = true;
  }
  require(!has_conflict, error);
}

Captures::Capture *Captures::capture_of(const StreamName &stream) {
  const auto found = std::ranges::find_if(
      captures_, [&](const Capture &capture) { return capture.streams.contains(stream.handle); });
  return found == captures_.end() ? nullptr : &*found;
}

Captures::Capture *Captures::capture_of(cudaEvent_t event) {
  const auto found = std::ranges::find_if(
      captures_, [&](const Capture &capture) { return capture.events.contains(event); });
  return found == captures_.end() ? nullptr : &*found;
}

Captures::Capture *Captures::usable_capture_of(const StreamName &stream) {
  refuse_if_any([&](const Capture &capture) { return capture.is_implied_by(stream); },
                cudaErrorStreamCaptureImplicit);
  Capture *capture = capture_of(stream);
  require(!capture || !capture->is_invalidated, cudaErrorStreamCaptureInvalidated);
  return capture;
}

void Captures::begin(const StreamName &stream, cudaStreamCaptureMode mode) {
  require_mode(mode);
  require(stream.handle != cudaStreamLegacy, cudaErrorStreamCaptureUnsupported);
  const std::lock_guard lock(mutex_);
  require(!capture_of(stream), cudaErrorIllegalState);
  captures_.push_back({.origin = stream, .mode = mode, .streams = {{stream.handle, {stream, {}}}}});
}

Graph Captures::end(const StreamName &stream) {
  const std::lock_guard lock(mutex_);
  Capture *capture = capture_of(stream);
  require(capture != nullptr, cudaErrorIllegalState);
  if (capture->origin.handle != stream.handle) capture->invalidate(cudaErrorStreamCaptureUnmatched);
  if (capture->mode != cudaStreamCaptureModeRelaxed &&
      capture->thread != std::this_thread::get_id()) {
    capture->invalidate(cudaErrorStreamCaptureWrongThread);
  }
  Capture ended = std::move(*capture);
  captures_.remove_if([&](const Capture &other) { return &other == capture; });
  require(!ended.is_invalidated, cudaErrorStreamCaptureInvalidated);
  require(ended.graph.ends_with(ended.streams[stream.handle].last_nodes),
          cudaErrorStreamCaptureUnjoined);
  return std::move(ended.graph);
}

// Asking about the legacy stream can fail, but invalidates nothing.
cudaStreamCaptureStatus Captures::status(const StreamName &stream) {
  const std::lock_guard lock(mutex_);
  for (const Capture &capture : captures_) {
    require(!capture.is_implied_by(stream), cudaErrorStreamCaptureImplicit);
  }
  const Capture *capture = capture_of(stream);
  if (!capture) return cudaStreamCaptureStatusNone;
  return capture->is_invalidated ? cudaStreamCaptureStatusInvalidated
                                 : cudaStreamCaptureStatusActive;
}

bool Captures::take_work(const StreamName &stream, Context &context, cudaGraphNodeType type,
                         const Streams::Work &work) {
  const std::lock_guard lock(mutex_);
  Capture *capture = usable_capture_of(stream);
  if (!capture) return false;
  Graph::Indices &last_nodes = capture->streams[stream.handle].last_nodes;
  last_nodes = {capture->graph.add({context.shared_from_this(), type, work}, last_nodes)};
  return true;
}

bool Captures::take_record(const StreamName &stream, cudaEvent_t event) {
  const std::lock_guard lock(mutex_);
  Capture *capture = usable_capture_of(stream);
  if (Capture *earlier = capture_of(event)) earlier->events.erase(event);
  if (capture) capture->events[event] = capture->streams[stream.handle].last_nodes;
  return capture != nullptr;
}

// A stream joins a capture by waiting for one of its events.
bool Captures::take_wait(const StreamName &stream, cudaEvent_t event, bool is_really_recorded) {
  const std::lock_guard lock(mutex_);
  Capture *own = usable_capture_of(stream);
  Capture *source = capture_of(event);
  if (!source) {
    if (own && is_really_recorded) own->invalidate(cudaErrorStreamCaptureIsolation);
    return own != nullptr;
  }
  require(!source->is_invalidated, cudaErrorStreamCaptureInvalidated);
  if (stream.handle == cudaStreamLegacy) source->invalidate(cudaErrorStreamCaptureImplicit);
  if (own && own != source) {
    own->is_invalidated = true;
    source->invalidate(cudaErrorStreamCaptureMerge);
  }
  Member &member = source->streams[stream.handle];
  member.name = stream;
  member.last_nodes.merge(Graph::Indices(source->events[event]));
  return true;
}

void Captures::check_unsafe_call() {
  if (thread_capture_mode == cudaStreamCaptureModeRelaxed) return;
  const auto forbids_it = [](const Capture &capture) {
    return capture.thread == std::this_thread::get_id()
               ? capture.mode != cudaStreamCaptureModeRelaxed
               : capture.mode == cudaStreamCaptureModeGlobal &&
                     thread_capture_mode == cudaStreamCaptureModeGlobal;
  };
  const std::lock_guard lock(mutex_);
  refuse_if_any(forbids_it, cudaErrorStreamCaptureUnsupported);
}

void Captures::check_not_captured(const StreamName &stream) {
  const std::lock_guard lock(mutex_);
  if (Capture *capture = usable_capture_of(stream)) {
    capture->invalidate(cudaErrorStreamCaptureUnsupported);
  }
}

void Captures::check_not_captured(cudaEvent_t event) {
  const std::lock_guard lock(mutex_);
  refuse_if_any([&](const Capture &capture) { return capture.events.contains(event); },
                cudaErrorCapturedEvent);
}

void Captures::check_not_captured(int device) {
  const auto uses_device = [&](const Capture &capture) {
    return std::ranges::any_of(
        capture.streams, [&](const auto &entry) { return entry.second.name.device == device; });
  };
  const std::lock_guard lock(mutex_);
  refuse_if_any(uses_device, cudaErrorStreamCaptureUnsupported);
}

void Captures::forget_stream(cudaStream_t stream) {
  const std::lock_guard lock(mutex_);
  captures_.remove_if([&](const Capture &capture) { return capture.origin.handle == stream; });
}

void Captures::forget_device(int device) {
  const std::lock_guard lock(mutex_);
  captures_.remove_if([&](const Capture &capture) { return capture.origin.device == device; });
}

}  // namespace hostrpc::cpu
