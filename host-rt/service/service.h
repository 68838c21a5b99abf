// The threads that poll every channel. They never call the driver, nor take a lock that is held
// across a driver call.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "host-rt/base/locality.h"
#include "host-rt/service/channel.h"
#include "host-rt/service/driver_frames.h"
#include "host-rt/service/kernel_watch.h"

namespace hostrpc {

// A Service must outlive its threads, which may still be inside host functions when the process
// ends.
class Service {
 public:
  using Channels = std::vector<std::shared_ptr<Channel>>;
  using Clock = std::chrono::steady_clock;

  // A call counts as stuck after `stuck_time`, and nothing waits for it then, as it may never
  // return. Each thread calls `prepare` first, and is replaced by one that does not if that blocks.
  // With `spins`, one thread stays awake for as long as a kernel may run.
  explicit Service(Clock::duration stuck_time, uint32_t threads = 1, void (*prepare)() = nullptr,
                   bool spins = false);

  // Channels need the pool. Null if there is one thread.
  ThreadPool *pool() const { return pool_.get(); }

  // The threads run for as long as there are channels: on `cpus`, unless there are none.
  void set_channels(const Channels &channels, const CpuSet &cpus = {});
  Channels channels();
  // No message is begun after this.
  void halt();
  void wait_until_stopped(Clock::time_point deadline);

  KernelWatch &kernels() { return kernels_; }
  // Ends a long sleep, as a call may follow. It takes no lock, and nearly always is one load.
  void expect_calls() {
    // A thread that is falling asleep then either sees the launch, or is seen to want waking.
    if (spins_) std::atomic_thread_fence(std::memory_order_seq_cst);
    if (wants_launches_.load(std::memory_order_relaxed)) report_launch();
  }

  // Returns true once each of the channels has been found empty, and each thread has then been
  // between two calls. Returns false on giving up, which a service thread does at once.
  bool drain(const Channels &channels, Clock::time_point deadline = Clock::time_point::max());

  // Waits until no thread holds anything that was withdrawn before.
  void wait_until_between_calls() { drain({}); }

  // Warns, once, of each call that is stuck. The watchdog calls this now and then.
  void report_stuck_calls();

 private:
  // One of the service's threads, as the others see it. The service's lock guards it.
  struct Worker {
    bool is_running() const { return activity != nullptr; }

    // Knows only what it has seen in earlier calls of this method.
    Clock::duration time_in_call(Clock::time_point now) {
      const uint64_t calls = activity->site != nullptr ? activity->calls.load() : 0;
      if (std::exchange(seen_call, calls) != calls || calls == 0) seen_since = now;
      return now - seen_since;
    }

    const Activity *activity = nullptr;
    pthread_t thread = {};
    ThreadStack stack;
    uint64_t version_seen = 0;
    bool is_parked = false;
    uint64_t seen_call = 0;
    Clock::time_point seen_since;
    uint64_t reported_call = 0;
  };

  struct Slot {
    std::shared_ptr<Channel> channel;
    uint64_t empty_at = 0;  // The last version that a thread had seen before an empty poll.
  };

  // One thread's own copy of the service's state.
  struct View {
    Worker &worker;
    std::vector<Slot> slots = {};
    uint64_t version = 0;
  };

  void start_workers(std::unique_lock<std::mutex> &lock);
  bool register_worker(Worker &worker);
  void run(Worker &worker);
  bool poll(View &view);
  void report_empty(Slot &slot, uint64_t version);
  void report_launch();
  void wake_sleepers();
  void park(View &view);
  // Audits the rings and sleeps, or less if there is news. Returns whether that is of a launch.
  bool rest(const View &view, std::chrono::nanoseconds time);
  // Returns false when it is time to stop.
  bool catch_up(View &view);

  // These expect the lock to be held.
  uint64_t announce();
  bool is_stuck(Worker &worker) const;
  bool is_blocked(const Channel &channel);
  template <typename IsDone>
  bool wait_until(std::unique_lock<std::mutex> &lock, Clock::time_point deadline, IsDone is_done);

  const Clock::duration stuck_time_;
  void (*const prepare_)();
  const bool spins_;
  const std::unique_ptr<ThreadPool> pool_;
  KernelWatch kernels_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Slot> slots_;
  std::vector<Worker> workers_;
  CpuSet cpus_;
  bool is_halted_ = false;
  std::atomic<uint64_t> version_ = 0;
  std::atomic<bool> wants_launches_ = false;
  std::atomic<bool> has_launch_ = false;
  std::atomic<uint32_t> wakes_ = 0;  // The futex on which the threads sleep.
};

}  // namespace hostrpc
