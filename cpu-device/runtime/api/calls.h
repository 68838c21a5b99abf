// The frames that the entry points run in: which context a call uses, and what it returns.
#pragma once

#include <cuda.h>

#include "cpu-device/runtime/base/handles.h"
#include "cpu-device/runtime/context/captures.h"
#include "cpu-device/runtime/context/runtime.h"

namespace hostrpc::cpu {

inline thread_local cudaError_t last_error = cudaSuccess;

inline void require_ordinal(int device) {
  require(device >= 0 && device < device_count(), cudaErrorInvalidDevice);
}

// For an enumeration that starts at 0.
inline void require_at_most(unsigned value, unsigned last) { require(value <= last); }

// The context of a stream or event. `current` gives that of the default streams.
template <typename Current>
std::shared_ptr<Context> usable_context_of(const void *handle, Current current) {
  require(!is_stream_thread, cudaErrorNotPermitted);
  const int device = device_of(handle).value_or(current_device);
  Runtime::instance().check_past_fault(device);
  const std::shared_ptr<Context> context =
      device == current_device ? current() : Runtime::instance().live_context(device);
  require(context != nullptr, cudaErrorInvalidResourceHandle);
  context->check();
  return context;
}

inline std::shared_ptr<Context> usable_context_of(const void *handle) {
  return usable_context_of(handle, [] { return Runtime::instance().context(); });
}

// A call of the runtime API that needs no context.
template <typename Body>
cudaError_t plain_call(Body body) noexcept {
  const cudaError_t error = result_of(body);
  if (error != cudaSuccess && error != cudaErrorNotReady) last_error = error;
  return error;
}

// A call of the driver API leaves the runtime's last error alone. The two APIs give the same
// numbers to the errors that can arise here.
template <typename Body>
CUresult driver_result_of(Body body) {
  return static_cast<CUresult>(result_of(body));
}

// A runtime API call on a stream or event, which may be another device's than the current one.
template <typename Body>
cudaError_t call_on(const void *handle, Body body) noexcept {
  return plain_call([&] { body(*usable_context_of(handle)); });
}

template <typename Body>
cudaError_t context_call(Body body) noexcept {
  return call_on(nullptr, body);
}

// Marks the body of a call that a capture's mode may forbid.
template <typename Body>
auto unsafe_in_capture(Body body) {
  return [body](Context &context) {
    Captures::instance().check_unsafe_call();
    body(context);
  };
}

inline uint64_t address_of(const void *pointer) { return reinterpret_cast<uint64_t>(pointer); }

// The place for a call's result, which may not be null.
template <typename Value>
Value &out(Value *pointer) {
  require(pointer != nullptr);
  return *pointer;
}

}  // namespace hostrpc::cpu
