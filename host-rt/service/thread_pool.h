// How several service threads share the work. At least one polls the rings, unless all are in
// calls. The others are parked, so that idleness costs no more than with one thread.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

namespace hostrpc {

// A thread that helps with a call holds its owner, which may be withdrawn meanwhile.
struct CallOwner : std::enable_shared_from_this<CallOwner> {};

// A message's lanes. If one of them is slow, other threads take the rest.
class SharedCall {
 public:
  explicit SharedCall(const CallOwner &owner) : call_owner_(owner) {}
  virtual ~SharedCall() = default;
  virtual void run_lane(uint32_t rank) = 0;
  // Runs on the thread that is the last to end a lane, so that none waits for another.
  virtual void finish() = 0;

 private:
  friend class ThreadPool;

  const CallOwner &call_owner_;
  std::atomic<uint64_t> unclaimed_ = 0;  // A bit for each lane.
  uint32_t runners_ = 0;
  uint64_t seen_unclaimed_ = 0;
  std::chrono::steady_clock::time_point seen_at_;
};

class ThreadPool {
 public:
  // Within this scope the thread does not poll, and may block. `pool` may be null.
  class BlockingScope {
   public:
    explicit BlockingScope(ThreadPool *pool) : pool_(pool) {
      if (pool_ != nullptr) pool_->stop_polling();
    }
    BlockingScope(const BlockingScope &) = delete;
    BlockingScope &operator=(const BlockingScope &) = delete;
    ~BlockingScope() {
      if (pool_ != nullptr) pool_->start_polling();
    }

   private:
    ThreadPool *pool_;
  };

  explicit ThreadPool(uint32_t size) : size_(size) {}

  uint32_t size() const { return size_; }

  void start_polling() { ++polling_; }
  // Wakes another thread, if this was the last to poll.
  void stop_polling();
  bool has_several_polling() const { return polling_ > 1; }
  // Returns when this thread is needed to poll, which may be at once.
  void park();
  uint32_t num_parked() {
    const std::lock_guard lock(mutex_);
    return parked_;
  }

  // Runs those lanes, or as many as others leave. Only in a BlockingScope.
  void run(SharedCall &call, uint64_t lanes);
  // Returns false if no call needs help.
  bool help();

 private:
  void work_on(SharedCall &call);

  const uint32_t size_;
  std::atomic<uint32_t> polling_ = 0;
  std::atomic<uint32_t> parked_ = 0;
  std::atomic<bool> has_offers_ = false;
  std::mutex mutex_;
  std::condition_variable needed_;
  uint32_t wakes_ = 0;
  std::vector<SharedCall *> offers_;
};

}  // namespace hostrpc
