#include "host-rt/service/crew.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace hostrpc {

void Crew::leave_watch() {
  if (--on_watch_ != 0 || resting_ == 0) return;
  {
    const std::lock_guard lock(mutex_);
    if (resting_ == 0) return;
    --resting_;
    ++wakes_;
    ++on_watch_;  // On its behalf, so that one wake does for all the calls until it runs.
  }
  needed_.notify_one();
}

void Crew::rest() {
  std::unique_lock lock(mutex_);
  // First, so that a thread which leaves the watch just after this one knows whom to wake.
  ++resting_;
  for (uint32_t count = on_watch_; count > 1;) {
    if (!on_watch_.compare_exchange_weak(count, count - 1)) continue;
    needed_.wait(lock, [&] { return wakes_ != 0; });
    --wakes_;
    return;
  }
  --resting_;
}

void Crew::run(SharedCall &call, uint64_t lanes) {
  if (std::has_single_bit(lanes)) {
    call.run_lane(std::countr_zero(lanes));
    return call.finish();
  }
  {
    const std::lock_guard lock(mutex_);
    call.unclaimed_ = lanes;
    call.seen_unclaimed_ = 0;
    call.runners_ = 1;
    offers_.push_back(&call);
    has_offers_ = true;
  }
  work_on(call);
}

void Crew::work_on(SharedCall &call) {
  for (uint64_t lanes = call.unclaimed_; lanes != 0;) {
    if (!call.unclaimed_.compare_exchange_weak(lanes, lanes & (lanes - 1))) continue;
    call.run_lane(std::countr_zero(lanes));
    lanes = call.unclaimed_;
  }
  {
    const std::lock_guard lock(mutex_);
    std::erase(offers_, &call);
    has_offers_ = !offers_.empty();
    if (--call.runners_ != 0) return;
  }
  call.finish();
}

bool Crew::help() {
  // Shorter calls are better off in order, on one core.
  constexpr std::chrono::microseconds kSlowLane(20);
  if (!has_offers_.load(std::memory_order_relaxed)) return false;
  std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return false;
  const auto now = std::chrono::steady_clock::now();
  const auto slow = std::ranges::find_if(offers_, [&](SharedCall *call) {
    const uint64_t unclaimed = call->unclaimed_;
    if (std::exchange(call->seen_unclaimed_, unclaimed) != unclaimed) call->seen_at_ = now;
    return unclaimed != 0 && now - call->seen_at_ >= kSlowLane;
  });
  if (slow == offers_.end()) return false;
  SharedCall &call = **slow;
  ++call.runners_;
  const std::shared_ptr<const void> owner = call.keep_alive();
  lock.unlock();
  const OffWatch off_watch(this);
  work_on(call);
  return true;
}

}  // namespace hostrpc
