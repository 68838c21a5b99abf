// Times round trips, whatever carries them.
//
// One device thread walks the chain 1, next(1), next(next(1)), ... and the host function `next`
// counts, times and ends the walk. So a benchmark and its baseline differ only in the transport.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "bench/comparison.h"
#include "bench/device.h"
#include "bench/memory.h"
#include "bench/poll_delay.cuh"

namespace hostrpc::bench {

constexpr int64_t kEndOfChain = -1;
constexpr int64_t kWrongData = -2;

enum class Timing {
  kMean,     // Of many trips, with no clock among them.
  kSampled,  // Each trip by itself, for the median and the 99th percentile.
};

struct Method {
  Timing timing;
  Effort effort;
  uint32_t poll_delay = 0;  // In cycles.
};

struct Outcome {
  int64_t last_request;
  int64_t last_reply;
};

class alignas(kLineBytes) Walk {
 public:
  void start(const Method &method) {
    method_ = method;
    trips_ = 0;
    next_stamp_ = 1;
    has_ended_ = false;
    stamps_.resize(kMostStamps);  // No page fault may fall in a sample.
    stamps_.clear();
  }

  // Returns whether the walk goes on.
  bool step() { return ++trips_ != next_stamp_ || stamp(); }

  int64_t trips() const { return trips_; }

  Measurement checked_result(const Outcome &outcome) const {
    require(has_ended_ && outcome.last_reply == kEndOfChain && outcome.last_request == trips_,
            "a round trip was lost, repeated or answered wrongly");
    return method_.timing == Timing::kMean ? Measurement{last_span() / (trips_ / 2)}
                                           : percentiles();
  }

 private:
  static constexpr size_t kMostStamps = 1 << 17;
  // On a crowded machine, the port's largest payloads would run into the kernel's time limit.
  static constexpr Seconds kLongestSampling{5};

  Seconds last_span() const { return stamps_.back() - stamps_[stamps_.size() - 2]; }

  // The mean reads the clock only at powers of two, and ends the walk once its second half is long
  // enough. The first half takes the launch and the waking of the host thread with it.
  [[gnu::noinline]] bool stamp() {
    const Effort &effort = method_.effort;
    stamps_.push_back(Clock::now());
    if (method_.timing == Timing::kMean) {
      next_stamp_ *= 2;
      has_ended_ = trips_ / 2 >= effort.least_trips && last_span() >= effort.least_span;
    } else {
      ++next_stamp_;
      const Seconds span = stamps_.back() - stamps_.front();
      has_ended_ = (trips_ >= effort.least_samples && span >= effort.least_span) ||
                   trips_ == kMostStamps || span >= kLongestSampling;
    }
    return !has_ended_;
  }

  Measurement percentiles() const {
    std::vector<Seconds> trips;
    // The first eighth is the warm-up.
    for (size_t i = 1 + stamps_.size() / 8; i < stamps_.size(); ++i)
      trips.emplace_back(stamps_[i] - stamps_[i - 1]);
    std::ranges::sort(trips);
    const auto percentile = [&](size_t rank) { return trips[(trips.size() * rank - 1) / 100]; };
    return {percentile(50), {{"p99_ns", percentile(99).count() * 1e9}}};
  }

  int64_t trips_ = 0;
  int64_t next_stamp_ = 0;
  bool has_ended_ = false;
  Method method_{};
  std::vector<Clock::time_point> stamps_;
};

Walk walk;

int64_t next(int64_t value) { return walk.step() ? value + 1 : kEndOfChain; }

// `trip(request)` takes a request to `next` and returns the reply.
template <typename Trip>
__global__ void walk_chain(Trip trip, uint32_t poll_delay, Outcome *outcome) {
  const uint32_t usual_delay = library_poll_delay();
  library_poll_delay() = poll_delay;
  int64_t request, reply = 1;
  do {
    request = reply;
    reply = trip(request);
  } while (reply == request + 1);
  *outcome = {request, reply};
  library_poll_delay() = usual_delay;
}

// `start_host_side()` returns what answers the trips. Its end must order its writes before ours.
template <typename Trip, typename StartHostSide>
Measurement time_chain(const Method &method, Trip trip, StartHostSide start_host_side) {
  const Pinned<Outcome> outcome;
  walk.start(method);
  {
    [[maybe_unused]] const auto host_side = start_host_side();
    walk_chain<<<1, 1>>>(trip, method.poll_delay, outcome.on_device());
    finish_kernel();
  }
  return walk.checked_result(outcome.on_host());
}

// The host's side of a host call needs no starting.
struct ServiceThread {};
ServiceThread use_service_thread() { return {}; }

}  // namespace hostrpc::bench
