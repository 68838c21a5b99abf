// What the hooks do around a CUDA call. The static CUDA runtime cannot be preloaded over,
// so the hooks are linked into each program and library.
#pragma once

#include "host-rt/hooks/cuda/cuda_api.h"
#include "host-rt/hooks/cuda/managed_variables.h"
#include "host-rt/hooks/hook.h"

namespace hostrpc::hooks {

// Argument number kStream, from 0, is the stream.
template <size_t kStream, typename... Args>
int launch_in(int (*real)(Args...), Args... args) {
  __hostrpc_before_launch_in(argument_at<kStream>(args...));
  return after_launch(real(args...));
}

template <size_t kStream, typename... Args>
int launch_per_thread_in(int (*real)(Args...), Args... args) {
  __hostrpc_before_launch_in(per_thread_stream(argument_at<kStream>(args...)));
  return after_launch(real(args...));
}

template <bool kIsPerThread, typename Real, typename... Rest>
int launch_configured(Real real, const LaunchConfiguration *configuration, Rest... rest) {
  if (configuration != nullptr) {
    void *stream = configuration->stream;
    __hostrpc_before_launch_in(kIsPerThread ? per_thread_stream(stream) : stream);
  }
  return after_launch(real(configuration, rest...));
}

template <typename... Args>
int launch_later(int (*real)(Args...), Args... args) {
  __hostrpc_before_launch();
  return real(args...);
}

template <typename Real>
int adopt(Real real, void *base, size_t size, unsigned flags) {
  const int status = real(base, size, flags);
  if (status == kSuccess) record<RuntimeApi>(Allocated::kPinned, base, size);
  return status;
}

inline void after_reset(int device) {
  __hostrpc_device_reset(device);
  if (forget_managed_variables_of != nullptr) forget_managed_variables_of(device);
}

template <typename Real>
int reset(Real real) {
  const int device = current_device();
  const int status = real();
  if (status == kSuccess) after_reset(device);
  return status;
}

template <typename Real>
int reset_primary_context(Real real, int device) {
  const int status = real(device);
  if (status == kSuccess) after_reset(device);
  return status;
}

// Only the last release resets the context.
template <typename Real>
int release_primary_context(Real real, int device) {
  const int status = real(device);
  if (status == kSuccess && !DriverApi::has_primary_context(device)) after_reset(device);
  return status;
}

template <typename Real>
int destroy_context(Real real, void *context) {
  const int status = real(context);
  if (status == kSuccess) __hostrpc_context_destroyed(context);
  return status;
}

[[gnu::always_inline]] inline int reported(int status) {
  constexpr int kNotReady = 600;
  if (status != kSuccess && status != kNotReady) __hostrpc_after_failure(status);
  return status;
}

}  // namespace hostrpc::hooks

#define HOSTRPC_REPORTED reported
#define HOSTRPC_END_WAIT __hostrpc_end_wait
