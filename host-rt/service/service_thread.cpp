// The life of a service thread.
#include <linux/futex.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "host-rt/base/recycling.h"
#include "host-rt/base/rest.h"
#include "host-rt/service/idle_policy.h"
#include "host-rt/service/service.h"

namespace hostrpc {

bool Service::register_worker(Worker &worker) {
  const ThreadStack stack = ThreadStack::below(__builtin_frame_address(0));
  const std::lock_guard lock(mutex_);
  if (worker.is_running() || slots_.empty() || is_halted_) return false;
  worker = Worker();
  worker.activity = &activity;
  worker.thread = pthread_self();
  worker.stack = stack;
  if (cpus_.any()) bind_thread(worker.thread, cpus_);
  changed_.notify_all();
  return true;
}

void Service::run(Worker &worker) {
  pthread_setname_np(pthread_self(), "hostrpc");
  // By default a sleep may last 50 us too long, which is more than the first ones ask for.
  constexpr unsigned long kTimerSlackNanoseconds = 1000;
  prctl(PR_SET_TIMERSLACK, kTimerSlackNanoseconds);
  Scheduler scheduler;
  IdlePolicy idle(scheduler, kernels_, spins_);
  if (pool_) {
    recycle_little();
    pool_->start_polling();
  }
  for (View view{worker};
       version_.load(std::memory_order_relaxed) == view.version || catch_up(view);) {
    const bool worked = tend_held_answers(poll(view) || (pool_ && pool_->help()));
    if (worked) idle.on_work();
    const IdlePolicy::Rest pause = worked ? IdlePolicy::Rest{} : idle.on_empty_poll();
    if (pause.is_quiet && pool_ && pool_->has_several_polling()) {
      park(view);
      idle.on_work();
      continue;
    }
    if (wants_launches_.load(std::memory_order_relaxed) != pause.ends_at_launch) {
      wants_launches_ = pause.ends_at_launch;
      // A launch that has just missed the flag shows in the next choice.
      if (pause.ends_at_launch) continue;
    }
    if (pause.is_quiet && rest(view, pause.sleep)) idle.on_launch();
  }
  if (pool_) pool_->stop_polling();  // Each thread that stops wakes the next.
}

bool Service::catch_up(View &view) {
  give_any_held_answers();
  const std::lock_guard lock(mutex_);
  view.slots = slots_;
  view.worker.version_seen = view.version = version_;
  view.worker.is_parked = false;
  const bool goes_on = !slots_.empty() && !is_halted_;
  if (!goes_on) view.worker.activity = nullptr;
  changed_.notify_all();
  return goes_on;
}

bool Service::poll(View &view) {
  bool worked = false;
  for (Slot &slot : view.slots) {
    const Channel::Found found = slot.channel->try_poll();
    if (found == Channel::Found::kNothing && slot.empty_at != view.version)
      report_empty(slot, view.version);
    worked |= found == Channel::Found::kMessage;
  }
  return worked;
}

void Service::report_empty(Slot &slot, uint64_t version) {
  // Whoever is waiting for this may be about to end the process.
  give_any_held_answers();
  slot.channel->audit(false);
  const std::lock_guard lock(mutex_);
  slot.empty_at = version;
  const auto shared = std::ranges::find(slots_, slot.channel, &Slot::channel);
  if (shared != slots_.end()) shared->empty_at = std::max(shared->empty_at, version);
  changed_.notify_all();
}

// A parked thread drops its view, so nobody need wait for it to catch up.
void Service::park(View &view) {
  view.slots.clear();
  view.version = 0;
  {
    const std::lock_guard lock(mutex_);
    view.worker.is_parked = true;
  }
  changed_.notify_all();
  pool_->park();
}

bool Service::rest(const View &view, std::chrono::nanoseconds time) {
  for (const Slot &slot : view.slots) slot.channel->audit(true);
  if (time.count() == 0) return false;
  const Clock::time_point fell_asleep = Clock::now();
  const uint32_t wakes = wakes_;
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  const timespec limit{seconds.count(), (time - seconds).count()};
  if (!has_launch_ && version_ == view.version)
    syscall(SYS_futex, &wakes_, FUTEX_WAIT_PRIVATE, wakes, &limit);
  time_rested += Clock::now() - fell_asleep;
  return has_launch_.exchange(false);
}

}  // namespace hostrpc
