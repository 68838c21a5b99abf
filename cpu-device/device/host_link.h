// The device process's ties to the host: the address range and the reports that it sends.
#pragma once

#include <cstdint>
#include <string_view>

#include "cpu-device/common/protocol.h"

namespace hostrpc::cpu {

// The start of the address range. Set before any worker starts.
inline uint64_t range_base = 0;

inline bool is_across_bus(uint64_t address) {
  return kPinnedWindow.holds(range_base, address) || kRegisteredWindow.holds(range_base, address);
}

// Returns false, with errno set, if the range cannot be had.
bool map_address_range(uint64_t base);

void report_finished(uint64_t grid_id);

// Reports the outcome and ends the process, and with it every kernel, as a GPU's fault does.
// The host prints `text`.
[[noreturn]] void fail(Outcome outcome, std::string_view text = {});

// Like fail(), with a line that names the kernel, block and thread that were running.
[[noreturn]] void fail_lane(Outcome outcome, const char *problem);

// Turns this thread's processor faults into reports.
void catch_faults_on_this_thread();

}  // namespace hostrpc::cpu
