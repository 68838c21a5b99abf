// The frames that the driver API's entry points run in. Unlike the runtime, it starts no context.
#pragma once

#include "cpu-device/runtime/api/calls.h"

namespace hostrpc::cpu {

inline int device_of_context(CUcontext handle) {
  const int device = device_of(handle).value_or(0);
  require(is_context(handle) && device < device_count(), cudaErrorDeviceUninitialized);
  return device;
}

// Null stands for the current context.
inline std::shared_ptr<Context> started_context(CUcontext handle = nullptr) {
  if (handle == nullptr) handle = current_context;
  const int device = device_of_context(handle);
  Runtime::instance().check_past_fault(device);
  std::shared_ptr<Context> context = Runtime::instance().live_context(device);
  require(context && context->handle() == handle, cudaErrorContextIsDestroyed);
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

}  // namespace hostrpc::cpu
