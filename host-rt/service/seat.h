// One of a service's threads, as the others see it. The service's lock guards it.
#pragma once

#include <pthread.h>

#include <chrono>
#include <utility>

#include "host-rt/call/activity.h"
#include "host-rt/service/driver_frames.h"

namespace hostrpc {

struct Seat {
  using Clock = std::chrono::steady_clock;

  bool is_taken() const { return activity != nullptr; }

  // As far as can be told from the times when this was asked.
  Clock::duration time_in_call(Clock::time_point now) {
    const uint64_t calls = activity->site != nullptr ? activity->calls.load() : 0;
    if (std::exchange(seen_call, calls) != calls || calls == 0) seen_since = now;
    return now - seen_since;
  }

  const Activity *activity = nullptr;
  pthread_t thread = {};
  ThreadStack stack;
  uint64_t version_seen = 0;
  bool is_resting = false;
  uint64_t seen_call = 0;
  Clock::time_point seen_since;
  uint64_t reported_call = 0;
};

}  // namespace hostrpc
