// The handles of streams, events and graphs. None is used twice, so a stale one is an error, also
// after a reset. Each tells its device, as calls may name it while another is current.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "cpu-device/runtime/base/settings.h"

namespace hostrpc::cpu {

inline constexpr uintptr_t kFirstHandle = 0x1000;
static_assert(kFirstHandle % kMaxDevices == 0);

template <typename Handle>
Handle new_handle(int device = 0) {
  static std::atomic<uintptr_t> next = kFirstHandle;
  return reinterpret_cast<Handle>(next.fetch_add(kMaxDevices) + device);
}

// Nothing for the default streams, which every device has.
inline std::optional<int> device_of(const void *handle) {
  const auto number = reinterpret_cast<uintptr_t>(handle);
  if (number < kFirstHandle) return std::nullopt;
  return static_cast<int>(number % kMaxDevices);
}

}  // namespace hostrpc::cpu
