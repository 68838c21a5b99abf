// Finds the poll delay at which a round trip is fastest on this device.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "bench/chain.cuh"

namespace hostrpc::bench {

using RoundTrip = std::function<Measurement(const Method &)>;

// The delays take turns, so that all meet the same states of the machine.
uint32_t best_poll_delay(const RoundTrip &measure, Effort effort) {
  constexpr uint32_t kDelays[] = {0, 100, 200, 300, 400, 500, 650, 800, 1000, 1300, 1700, 2200};
  const int rounds = effort.tuning_rounds;
  effort.least_span /= 40;
  effort.least_trips = 4;
  std::map<uint32_t, std::vector<Seconds>> times;
  for (int round = 0; round < rounds; ++round) {
    for (const uint32_t delay : kDelays)
      times[delay].push_back(measure({Timing::kMean, effort, delay}).per_operation);
  }
  for (auto &[delay, all] : times) std::ranges::sort(all);
  // A longer delay has to win clearly, as the next one may be far worse.
  constexpr double kMargin = 0.98;
  uint32_t best = 0;
  for (const auto &[delay, all] : times) {
    if (all[rounds / 2] < kMargin * times[best][rounds / 2]) best = delay;
  }
  return best;
}

// Searches before its first measurement, and reports the delay with each.
std::function<Measurement()> tuned(RoundTrip measure, Method method) {
  return [measure = std::move(measure), method, delay = std::optional<uint32_t>()]() mutable {
    if (!delay) delay = best_poll_delay(measure, method.effort);
    method.poll_delay = *delay;
    Measurement result = measure(method);
    result.counters["poll_delay"] = *delay;
    return result;
  };
}

}  // namespace hostrpc::bench
