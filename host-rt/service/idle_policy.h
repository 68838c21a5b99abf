// Decides what a service thread does when it finds no call.
//
// Calls come in bursts, and often follow a launch, so it spins for a while after either. Then it
// sleeps for a share of the time spent idle, which keeps the added delay in proportion. The longest
// sleep is the shortest that this machine's cost of waking allows, and a running kernel is worth
// more wakes than none.
#pragma once

#include <chrono>
#include <cstdint>

#include "host-rt/service/kernel_watch.h"

namespace hostrpc {

// The calling thread's view of the system. Tests replace it.
class Scheduler {
 public:
  virtual ~Scheduler() = default;
  virtual std::chrono::nanoseconds now();
  virtual std::chrono::nanoseconds cpu_time();
  virtual void yield();
};

class IdlePolicy {
 public:
  using Time = std::chrono::nanoseconds;

  struct Rest {
    bool is_quiet = false;  // Calls have stopped, so there is time for other things.
    Time sleep{};
    bool ends_at_launch = false;  // A wake is worth a system call on the launching thread.
  };

  // With `spins`, there is no sleep while a kernel may run.
  IdlePolicy(Scheduler &scheduler, const KernelWatch &kernels, bool spins)
      : scheduler_(scheduler), kernels_(kernels), spins_(spins) {}

  void on_work() {
    empty_polls_ = 0;
    launch_pause_ = ignores_launches_until_ = {};
  }

  // Notes a launch that a Rest asked to hear of.
  void on_launch();

  Rest on_empty_poll() { return ++empty_polls_ < kPollsBeforeClock ? Rest{} : choose_rest(); }

 private:
  static constexpr uint64_t kPollsBeforeClock = 512;

  Rest choose_rest();
  Time longest_sleep(Outlook outlook, Time idle) const;
  void measure_wake_cost();

  Scheduler &scheduler_;
  const KernelWatch &kernels_;
  const bool spins_;
  uint64_t empty_polls_ = 0;
  Time idle_since_{};
  Time crowded_until_{};
  Time launch_pause_{};
  Time ignores_launches_until_{};
  Time wake_cost_ = std::chrono::microseconds(12);
  uint32_t sleeps_measured_ = 0;
  Time cpu_time_before_sleeps_{};
};

}  // namespace hostrpc
