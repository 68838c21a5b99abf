// What other threads ask of the service. service_thread.cpp has what its own do.
#include "host-rt/service/service.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <utility>

#include "host-rt/base/fatal.h"
#include "host-rt/base/threads.h"

namespace hostrpc {

using namespace std::chrono_literals;

Service::Service(Clock::duration stuck_time, uint32_t threads, void (*prepare)(), bool spins)
    : stuck_time_(stuck_time),
      prepare_(prepare),
      spins_(spins),
      pool_(threads > 1 ? std::make_unique<ThreadPool>(threads) : nullptr),
      workers_(threads) {}

uint64_t Service::announce() {
  const uint64_t version = ++version_;
  changed_.notify_all();
  wake_sleepers();
  return version;
}

void Service::wake_sleepers() {
  ++wakes_;
  syscall(SYS_futex, &wakes_, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void Service::set_channels(const Channels &channels, const CpuSet &cpus) {
  std::unique_lock lock(mutex_);
  if (is_halted_) return;
  slots_.clear();
  for (const auto &channel : channels) slots_.push_back({channel});
  announce();
  if (slots_.empty()) return;
  if (cpus.any() && std::exchange(cpus_, cpus) != cpus) {
    for (const Worker &worker : workers_) {
      if (worker.is_running()) bind_thread(worker.thread, cpus);
    }
  }
  start_workers(lock);
}

// Preparing may need the loader's lock, which a library's constructor holds while it waits for its
// kernel.
void Service::start_workers(std::unique_lock<std::mutex> &lock) {
  const auto start_threads = [&](void (*prepare)()) {
    for (Worker &worker : workers_) {
      if (worker.is_running()) continue;
      start_thread([this, &worker, prepare] {
        if (prepare != nullptr) prepare();
        if (register_worker(worker)) run(worker);
      });
    }
  };
  const auto are_running = [&] {
    return is_halted_ || std::ranges::all_of(workers_, &Worker::is_running);
  };
  start_threads(prepare_);
  if (changed_.wait_for(lock, 250ms, are_running)) return;
  start_threads(nullptr);
  changed_.wait(lock, are_running);
}

Service::Channels Service::channels() {
  const std::lock_guard lock(mutex_);
  Channels channels;
  for (const Slot &slot : slots_) channels.push_back(slot.channel);
  return channels;
}

void Service::halt() {
  const std::lock_guard lock(mutex_);
  is_halted_ = true;
  announce();
}

void Service::wait_until_stopped(Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, deadline,
                      [&] { return std::ranges::none_of(workers_, &Worker::is_running); });
}

void Service::report_launch() {
  if (!wants_launches_.exchange(false)) return;
  has_launch_ = true;
  wake_sleepers();
}

bool Service::is_stuck(Worker &worker) const {
  return worker.is_running() && worker.time_in_call(Clock::now()) >= stuck_time_;
}

bool Service::is_blocked(const Channel &channel) {
  bool are_all_stuck = true;
  for (Worker &worker : workers_) {
    if (!is_stuck(worker)) {
      are_all_stuck = false;
    } else if (worker.activity == channel.reader()) {
      return true;
    }
  }
  return are_all_stuck;
}

// Calls are not announced, which would slow each, so this looks at them now and then.
template <typename IsDone>
bool Service::wait_until(std::unique_lock<std::mutex> &lock, Clock::time_point deadline,
                         IsDone is_done) {
  while (!changed_.wait_for(lock, std::min<Clock::duration>(stuck_time_ / 32, 30ms), is_done)) {
    if (Clock::now() >= deadline) return false;
  }
  return true;
}

bool Service::drain(const Channels &channels, Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  if (is_halted_ || std::ranges::count(workers_, &activity, &Worker::activity) != 0) return false;
  uint64_t wanted = announce();
  const auto is_empty = [&](const Slot &slot) {
    return slot.empty_at >= wanted || std::ranges::count(channels, slot.channel) == 0;
  };
  const auto is_settled = [&](const Slot &slot) {
    return is_halted_ || is_empty(slot) || is_blocked(*slot.channel);
  };
  if (!wait_until(lock, deadline, [&] { return std::ranges::all_of(slots_, is_settled); }))
    return false;
  const bool were_empty = std::ranges::all_of(slots_, is_empty);

  // Another thread may still be in the last of the calls.
  if (pool_) wanted = announce();
  const auto is_between = [&](const Worker &worker) {
    return !worker.is_running() || worker.is_parked || worker.version_seen >= wanted;
  };
  const auto is_between_or_stuck = [&](Worker &worker) {
    return is_between(worker) || is_stuck(worker);
  };
  wait_until(lock, deadline, [&] { return std::ranges::all_of(workers_, is_between_or_stuck); });
  return were_empty && std::ranges::all_of(workers_, is_between);
}

void Service::report_stuck_calls() {
  std::vector<std::pair<std::string, ThreadStack>> stuck;
  {
    // Unloading takes the lock too, so a call site that is in use now lasts until this ends.
    const std::lock_guard lock(mutex_);
    if (is_halted_) return;
    for (Worker &worker : workers_) {
      const CallSite *site = worker.is_running() ? worker.activity->site.load() : nullptr;
      if (!is_stuck(worker) || site == nullptr ||
          std::exchange(worker.reported_call, worker.seen_call) == worker.seen_call)
        continue;
      const bool blocks_ring = std::ranges::any_of(
          slots_, [&](const Slot &slot) { return slot.channel->reader() == worker.activity; });
      std::string message = about(*site) + "it has not returned after " + in_seconds(stuck_time_);
      if (!pool_) message += ", and all other calls wait for it (see HOSTRPC_THREADS)";
      if (blocks_ring) message += ". Its thread did not wait for it, so all later calls do";
      stuck.emplace_back(message, worker.stack);
    }
  }
  for (auto &[message, stack] : stuck) {
    if (stack.has_driver_frames()) {
      message +=
          ". It seems to be inside the CUDA driver, which is probably waiting for the kernel that "
          "made the call. A host function must not use CUDA, even through a library";
    }
    warn(message);
  }
}

}  // namespace hostrpc
