// The bytes on either side of a copy, which show whether a function wrote outside it.
#pragma once

#include <hostrpc/wire.h>

#include <cstring>

#include "host-rt/base/address_space.h"

namespace hostrpc {

constexpr uint8_t kGuardFill = 0xA5;

inline void fill_guards(Range copy) {
  for (const uint64_t guard : {copy.begin - wire::kGuardBytes, copy.end})
    std::memset(reinterpret_cast<void *>(guard), kGuardFill, wire::kGuardBytes);
}

inline bool guards_are_intact(Range copy) {
  const auto is_intact = [](uint64_t address) {
    const auto *guard = reinterpret_cast<const uint8_t *>(address);
    return guard[0] == kGuardFill && std::memcmp(guard, guard + 1, wire::kGuardBytes - 1) == 0;
  };
  return is_intact(copy.begin - wire::kGuardBytes) && is_intact(copy.end);
}

// In the copy or its guards, as a function may step outside the bytes that it reads.
inline bool is_near(Range copy, uint64_t address) {
  return Range{copy.begin - wire::kGuardBytes + 1, copy.end + wire::kGuardBytes - 1}.reaches(
      address);
}

}  // namespace hostrpc
