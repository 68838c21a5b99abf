// What the hooks do around a HIP call.
#pragma once

#include "host-rt/backends/hip/constants.h"
#include "host-rt/hooks/hip/hip_api.h"
#include "host-rt/hooks/hook.h"

namespace hostrpc::hooks {

struct LaunchParameters {
  void *function;
  Dim3 grid, block;
  void **arguments;
  size_t shared_bytes;
  void *stream;
};

struct ModuleLaunchParameters {
  void *function;
  Dim3 grid, block;
  unsigned shared_bytes;
  void *stream;
  void **arguments;
};

struct MemoryLocation {
  int type, id;
};

// Argument number kStream, from 0, is the stream.
template <size_t kStream, typename... Args>
int launch_in(int (*real)(Args...), Args... args) {
  HipApi::prepare_launch_in(argument_at<kStream>(args...));
  return after_launch(real(args...));
}

template <typename... Args>
int launch_later(int (*real)(Args...), Args... args) {
  __hostrpc_hip_before_launch();
  return real(args...);
}

template <typename Real, typename Parameters, typename Count>
int launch_each(Real real, Parameters *launches, Count count, unsigned flags) {
  for (Count i = 0; launches != nullptr && i < count; ++i)
    HipApi::prepare_launch_in(launches[i].stream);
  return after_launch(real(launches, count, flags));
}

template <typename Real, typename... Rest>
int launch_configured(Real real, const LaunchConfiguration *configuration, Rest... rest) {
  if (configuration != nullptr) HipApi::prepare_launch_in(configuration->stream);
  return after_launch(real(configuration, rest...));
}

template <typename Real, typename... Flags>
int allocate_on_host(Real real, void **base, size_t size, Flags... flags) {
  return HipApi::is_coherent(flags...) ? allocate_pinned<HipApi>(real, base, size, flags...)
                                       : allocate<HipApi>(real, base, size, flags...);
}

template <typename Real>
int register_on_host(Real real, void *base, size_t size, unsigned flags) {
  const int status = real(base, size, flags);
  const bool is_coherent = (flags & hip::kHostRegisterCoarseGrained) == 0;
  if (status == hip::kOk)
    record<HipApi>(is_coherent ? Allocated::kPinned : Allocated::kDevice, base, size);
  return status;
}

// Advice that is taken back leaves the memory copied, which is always right.
template <typename Real, typename Location>
int advise(Real real, const void *base, size_t size, int advice, Location location) {
  const int status = real(base, size, advice, location);
  if (status == hip::kOk && advice == hip::kAdviseCoarseGrain)
    __hostrpc_hip_lost_coherence(base, size, HipApi::device());
  return status;
}

// Unlike CUDA's, this memory may look like the host's. So its kind is kept while the free waits for
// the kernels that use it.
template <typename Real>
int release_late(Real real, void *base) {
  const uint64_t serial = __hostrpc_allocation_serial(base);
  const int status = real(base);
  if (status == hip::kOk) __hostrpc_freed(base, serial);
  return status;
}

// The context ends whatever the status. HIP 7 fails a reset that meets a fault, even one that it
// has carried out, and then runs nothing more.
template <typename Real>
int reset_device(Real real) {
  const int device = HipApi::device();
  __hostrpc_hip_before_reset(device);
  const int status = real();
  __hostrpc_hip_device_reset(device);
  return status;
}

[[gnu::always_inline]] inline int reported_by_hip(int status) {
  if (hip::is_fault(status)) __hostrpc_after_failure(status);
  return status;
}

}  // namespace hostrpc::hooks

#define HOSTRPC_REPORTED reported_by_hip
#define HOSTRPC_END_WAIT __hostrpc_hip_end_wait
