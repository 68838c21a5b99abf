// What the hooks of CUDA and of HIP share. Each adds its own kinds, HOSTRPC_REPORTED to see a
// status, and HOSTRPC_END_WAIT.
#pragma once

#include <hostrpc/after_wait.h>
#include <hostrpc/image.h>
#include <hostrpc/leaving.h>

#include "host-rt/api/launch_entry_points.h"
#include "host-rt/hooks/memory_hooks.h"

namespace hostrpc::hooks {

struct Dim3 {
  unsigned x, y, z;
};

template <size_t kIndex, typename First, typename... Rest>
auto argument_at(First first, Rest... rest) {
  if constexpr (kIndex == 0) {
    return first;
  } else {
    return argument_at<kIndex - 1>(rest...);
  }
}

// The start of cudaLaunchConfig_t and hipLaunchConfig_t. HIP_LAUNCH_CONFIG has its stream at the
// same offset.
struct LaunchConfiguration {
  Dim3 grid, block;
  size_t shared_bytes;
  void *stream;
};

// The hook of a call that only needs its status seen.
template <typename... Args>
int watch(int (*real)(Args...), Args... args) {
  return real(args...);
}

// <string_view> would take ten times as long to compile as all the rest of a hook.
constexpr bool has_word(const char *name, const char *word) {
  return *name != 0 &&
         (__builtin_strncmp(name, word, __builtin_strlen(word)) == 0 || has_word(name + 1, word));
}

// Whether a call is refused in a host function. The name decides, so that a call's twins for
// per-thread streams and for the driver cannot differ from it.
consteval bool can_wait_for_kernels(const char *name) {
  const bool only_asks = has_word(name, "LastError") || has_word(name, "Query");
  return !only_asks && !has_word(name, "MemcpyAsync");
}

// Whether a call's success may tell the program that a kernel has ended.
consteval bool may_see_kernels_end(const char *name) {
  const auto has = [name](auto... words) { return (... || has_word(name, words)); };
  return has("Synchronize", "Query", "Memcpy", "Free", "Reset", "Destroy");
}

template <bool kMaySeeKernelsEnd>
int after_wait(int status) {
  if (kMaySeeKernelsEnd && status == kSuccess) __hostrpc_after_wait();
  return status;
}

// For the status of a launch that libhostrpc has been told of.
inline int after_launch(int status) {
  __hostrpc_after_launch();
  return status;
}

// What a call waits for, or asks about.
enum class Awaited : uint8_t { kNothing, kUnknown, kCopy, kStream, kContext };

consteval Awaited awaited_by(const char *name) {
  const auto has = [name](auto... words) { return (... || has_word(name, words)); };
  const auto is = [name](auto... names) { return (... || (__builtin_strcmp(name, names) == 0)); };
  if (has("DeviceSynchronize") || is("cuCtxSynchronize")) return Awaited::kContext;
  if (has("StreamSynchronize", "StreamQuery")) return Awaited::kStream;
  if (is("cudaMemcpy", "cudaMemcpy_ptds", "hipMemcpy", "hipMemcpy_spt")) return Awaited::kCopy;
  return may_see_kernels_end(name) && !has("Async") ? Awaited::kUnknown : Awaited::kNothing;
}

consteval bool has_per_thread_stream(const char *name) {
  return has_word(name, "_pt") || has_word(name, "_spt");
}

// What a call with these arguments shows, if it succeeds.
template <Awaited kAwaited, bool kIsPerThread, typename... Args>
Finished finished_by([[maybe_unused]] Args... args) {
  const auto in = [](void *stream) {
    return Finished{Finished::kStream, kIsPerThread ? per_thread_stream(stream) : stream};
  };
  if constexpr (kAwaited == Awaited::kStream) return in(argument_at<0>(args...));
  if constexpr (kAwaited == Awaited::kCopy) {
    // A copy in another direction need not wait for its stream.
    constexpr int kDeviceToHost = 2;
    if (argument_at<2>(args...) != 0 && argument_at<3>(args...) == kDeviceToHost)
      return in(nullptr);
  }
  return {kAwaited == Awaited::kContext ? Finished::kContext : Finished::kUnknown};
}

// What a call returns, without being made, in an exit handler that runs under a kernel. What it
// would release is about to go anyway.
constexpr int kIsMade = -1;
consteval int status_when_leaving(const char *name) {
  constexpr int kUnloading = 4;
  const auto has = [name](auto... words) { return (... || has_word(name, words)); };
  if (has("LastError", "Query")) return kIsMade;
  return has("Free", "Unregister", "Reset", "Release", "Destroy") ? kSuccess : kUnloading;
}

}  // namespace hostrpc::hooks

#define HOSTRPC_CALL_WITH(real, ...) (real __VA_OPT__(, ) __VA_ARGS__)
#define HOSTRPC_UNPACK(...) __VA_ARGS__
// NOLINTBEGIN(bugprone-macro-parentheses): these are parameter lists.
#define HOOK(kind, name, parameters, arguments)                                                \
  namespace hooks = hostrpc::hooks;                                                            \
  using namespace hooks;                                                                       \
  extern "C" int __real_##name parameters;                                                     \
  extern "C" int __wrap_##name parameters {                                                    \
    if (status_when_leaving(#name) != kIsMade && __hostrpc_is_leaving())                       \
      return status_when_leaving(#name);                                                       \
    if (can_wait_for_kernels(#name)) __hostrpc_before_wait(#name);                             \
    constexpr Awaited kAwaited = awaited_by(#name);                                            \
    if (kAwaited != Awaited::kNothing) __hostrpc_begin_wait();                                 \
    const int status = hooks::kind HOSTRPC_CALL_WITH(__real_##name, HOSTRPC_UNPACK arguments); \
    const auto finished = finished_by<kAwaited, has_per_thread_stream(#name)> arguments;       \
    if (kAwaited != Awaited::kNothing)                                                         \
      HOSTRPC_END_WAIT(status == kSuccess ? finished : hostrpc::Finished());                   \
    return after_wait<may_see_kernels_end(#name)>(HOSTRPC_REPORTED(status));                   \
  }
// NOLINTEND(bugprone-macro-parentheses)
