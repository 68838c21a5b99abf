// How much work the benchmarks do.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace hostrpc::bench {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

struct Effort {
  const char *name;
  int rounds;
  int tuning_rounds;
  Seconds least_span;  // Of anything that is timed.
  int64_t least_trips;
  int64_t least_samples;
  size_t largest_payload;
  Seconds idle_time;
  uint32_t most_threads;
  uint32_t lines;
  size_t bulk_bytes;  // More than the caches hold.
  size_t cpu_device_bulk_bytes;
};

inline constexpr Effort kFullEffort = {
    .name = "full",
    .rounds = 31,
    .tuning_rounds = 7,
    .least_span = std::chrono::milliseconds(20),
    .least_trips = 64,
    .least_samples = 256,
    .largest_payload = 64 << 10,
    .idle_time = std::chrono::seconds(1),
    .most_threads = 1'000'000,
    .lines = 1'000'000,
    .bulk_bytes = 256 << 20,
    .cpu_device_bulk_bytes = 64 << 20,
};

// Enough to exercise every check. Its times mean nothing.
inline constexpr Effort kQuickEffort = {
    .name = "quick",
    .rounds = 2,
    .tuning_rounds = 1,
    .least_span = std::chrono::microseconds(100),
    .least_trips = 4,
    .least_samples = 8,
    .largest_payload = 1 << 10,
    .idle_time = std::chrono::milliseconds(5),
    .most_threads = 10'000,
    .lines = 5'000,
    .bulk_bytes = 1 << 20,
    .cpu_device_bulk_bytes = 1 << 20,
};

}  // namespace hostrpc::bench
