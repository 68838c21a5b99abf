// The handles of contexts, streams, events and graphs. None is used twice, so a stale one is an
// error, also after a reset. Each tells its device, as calls may name it while another is current.
#pragma once

#include <cuda.h>

#include <atomic>
#include <cstdint>
#include <optional>

#include "cpu-device/runtime/base/settings.h"

namespace hostrpc::cpu {

inline constexpr uintptr_t kFirstHandle = 0x1000;
static_assert(kFirstHandle % kMaxDevices == 0);

// The first handles are those of the primary contexts.
template <typename Handle>
inline std::atomic<uintptr_t> next_handle = kFirstHandle + kMaxDevices;

template <typename Handle>
Handle new_handle(int device = 0) {
  return reinterpret_cast<Handle>(next_handle<Handle>.fetch_add(kMaxDevices) + device);
}

// A reset does not change it.
inline CUcontext primary_context(int device) {
  return reinterpret_cast<CUcontext>(kFirstHandle + device);
}

// Whether the handle is a context's, or has been.
inline bool is_context(CUcontext handle) {
  const auto number = reinterpret_cast<uintptr_t>(handle);
  return number >= kFirstHandle && number < next_handle<CUcontext>;
}

// Nothing for the default streams, which every device has.
inline std::optional<int> device_of(const void *handle) {
  const auto number = reinterpret_cast<uintptr_t>(handle);
  if (number < kFirstHandle) return std::nullopt;
  return static_cast<int>(number % kMaxDevices);
}

}  // namespace hostrpc::cpu
