// The counts of bus traffic, as the device process writes them and the runtime reads them. They
// are in shared memory, not in a report, so that a kernel's fault loses none.
#pragma once

#include <hostrpc/bus_counts.h>

#include <array>

#include "cpu-device/common/protocol.h"

namespace hostrpc::cpu {

// Counts only grow, and both sides access them atomically.
struct alignas(64) BusTally {
  hostrpc_bus_counts counts;
};

// Each worker adds to one tally, so that few share a cache line.
using BusTallies = std::array<BusTally, kTallyWindow.bytes / sizeof(BusTally)>;

inline BusTallies &bus_tallies(uint64_t base) {
  return *reinterpret_cast<BusTallies *>(base + kTallyWindow.offset);
}

}  // namespace hostrpc::cpu
