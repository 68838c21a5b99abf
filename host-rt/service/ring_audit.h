// Looks over the whole of an idle ring now and then, for faults that would otherwise be a hang.
#pragma once

#include <chrono>
#include <optional>

#include "host-rt/base/settings.h"
#include "host-rt/service/ring.h"

namespace hostrpc {

class RingAudit {
 public:
  using Clock = std::chrono::steady_clock;

  explicit RingAudit(const Settings &settings)
      : may_replay_(settings.may_replay_kernels), stuck_time_(settings.stuck_time) {}

  // A replayed kernel writes the very same words, so each message must be changed once taken.
  void on_taken(Ring &ring) const {
    if (may_replay_) [[unlikely]]
      ring.erase_header();
  }

  bool is_due(Clock::time_point now) const { return now >= due_; }
  // Ends the process if the ring has been overwritten.
  void run(const Ring &ring, Clock::time_point now);

 private:
  struct Hole {
    uint64_t position;
    Clock::time_point since;
    bool is_reported = false;
  };

  bool may_replay_;
  Settings::Duration stuck_time_;
  Clock::time_point due_;
  std::optional<Hole> hole_;
};

}  // namespace hostrpc
