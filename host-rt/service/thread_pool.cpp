#include "host-rt/service/thread_pool.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace hostrpc {

void ThreadPool::stop_polling() {
  if (--polling_ != 0 || parked_ == 0) return;
  {
    const std::lock_guard lock(mutex_);
    if (parked_ == 0) return;
    --parked_;
    ++wakes_;
    ++polling_;  // For the woken thread, so that one wake does for all calls until it runs.
  }
  needed_.notify_one();
}

void ThreadPool::park() {
  std::unique_lock lock(mutex_);
  // First, so that a thread which stops polling just after this one knows whom to wake.
  ++parked_;
  for (uint32_t count = polling_; count > 1;) {
    if (!polling_.compare_exchange_weak(count, count - 1)) continue;
    needed_.wait(lock, [&] { return wakes_ != 0; });
    --wakes_;
    return;
  }
  --parked_;
}

void ThreadPool::run(SharedCall &call, uint64_t lanes) {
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

void ThreadPool::work_on(SharedCall &call) {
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

bool ThreadPool::help() {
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
  const std::shared_ptr<const void> owner = call.call_owner_.weak_from_this().lock();
  lock.unlock();
  const BlockingScope blocking(this);
  work_on(call);
  return true;
}

}  // namespace hostrpc
