// The threads that poll every channel. They never call the driver, nor take a lock that is held
// across a driver call.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "host-rt/base/locality.h"
#include "host-rt/service/channel.h"
#include "host-rt/service/seat.h"

namespace hostrpc {

// Must outlive its threads, which may still be inside host functions when the process ends.
class Service {
 public:
  using Channels = std::vector<std::shared_ptr<Channel>>;
  using Clock = std::chrono::steady_clock;

  // A call counts as stuck after `patience`, and nothing waits for it then, as it may never return.
  // Each thread calls `prepare` first, and is replaced by one that does not if that blocks.
  explicit Service(Clock::duration patience, uint32_t threads = 1, void (*prepare)() = nullptr);

  // For the channels. Null if there is one thread.
  Crew *crew() const { return crew_.get(); }

  // The threads run for as long as there are channels: on `cpus`, unless there are none.
  void set_channels(const Channels &channels, const CpuSet &cpus = {});
  Channels channels();
  // No message is begun after this.
  void halt();
  void wait_until_stopped(Clock::time_point deadline);

  // Ends a long sleep, as a call may follow. Nearly always this is one load.
  void expect_calls() {
    if (wants_launches_.load(std::memory_order_relaxed)) report_launch();
  }

  // Returns true once each of the channels has been found empty, and each thread has then been
  // between two calls. Returns false if it gives up, as it does at once on a service thread.
  bool drain(const Channels &channels, Clock::time_point deadline = Clock::time_point::max());

  // Waits until no thread holds anything that was withdrawn before.
  void wait_until_between_calls() { drain({}); }

  // Warns, once, of each call that is stuck. It has to be asked now and then.
  void report_stuck_calls();

 private:
  struct Slot {
    std::shared_ptr<Channel> channel;
    uint64_t empty_at = 0;  // The last version that a thread had seen before an empty poll.
  };

  // A thread's own.
  struct View {
    Seat &seat;
    std::vector<Slot> slots = {};
    uint64_t version = 0;
  };

  void fill_seats(std::unique_lock<std::mutex> &lock);
  bool take(Seat &seat);
  void run(Seat &seat);
  bool poll(View &view);
  void report_empty(Slot &slot, uint64_t version);
  void report_launch();
  void rest(View &view);
  // Sleeps, or less if there is news. Returns whether that is of a launch.
  bool sleep(const View &view, std::chrono::nanoseconds time);
  // Returns false when it is time to stop.
  bool catch_up(View &view);

  // These expect the lock to be held.
  uint64_t announce();
  bool is_stuck(Seat &seat) const;
  bool is_blocked(const Channel &channel);
  template <typename IsDone>
  bool wait_until(std::unique_lock<std::mutex> &lock, Clock::time_point deadline, IsDone is_done);

  const Clock::duration patience_;
  void (*const prepare_)();
  const std::unique_ptr<Crew> crew_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Slot> slots_;
  std::vector<Seat> seats_;
  CpuSet cpus_;
  bool has_launch_ = false;
  bool is_halted_ = false;
  std::atomic<uint64_t> version_ = 0;
  std::atomic<bool> wants_launches_ = false;
};

}  // namespace hostrpc
