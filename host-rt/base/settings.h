// The HOSTRPC_ variables of the environment, which docs/settings.md describes.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace hostrpc {

struct Settings {
  using Duration = std::chrono::nanoseconds;

  // Ends the process if a value makes no sense.
  static Settings read();
  // Changes what later reads give.
  static void suit_whole_program();

  uint32_t threads = 1;
  Duration stuck_time = std::chrono::seconds(10);
  Duration exit_time = std::chrono::seconds(5);
  bool flushes_lines = false;
  bool prints_statistics = false;
  std::string trace_file;  // Empty for none.
  bool binds_threads = true;
  bool spins = false;  // No service thread sleeps for want of calls while a kernel may run.
  uint64_t result_bytes = uint64_t{4} << 20;
  uint32_t stack_mebibytes = 64;
  uint32_t heap_mebibytes = 0;         // 0 to choose by the device.
  std::optional<uint32_t> poll_delay;  // In the device's cycles. Empty to choose by the device.
  uint32_t ring_slots = 0;             // 0 for the full size.
  uint32_t wrap_after = 0;             // 0 to start at the beginning.
  bool may_replay_kernels = false;     // The process runs under Nsight Compute.
};

// A line for each HOSTRPC_ variable that nothing reads.
std::vector<std::string> describe_unknown_settings();

}  // namespace hostrpc
