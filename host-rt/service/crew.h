// How several service threads share the work. One at least is on watch, polling the rings, unless
// all are in calls. The others rest, so that idleness costs no more than with one.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

namespace hostrpc {

// A message's lanes. If one of them is slow, other threads take the rest.
class SharedCall {
 public:
  virtual ~SharedCall() = default;
  virtual void run_lane(uint32_t rank) = 0;
  // On the thread that is the last to end a lane, so that none waits for another.
  virtual void finish() = 0;
  virtual std::shared_ptr<const void> keep_alive() const = 0;

 private:
  friend class Crew;

  std::atomic<uint64_t> unclaimed_ = 0;  // A bit for each lane.
  uint32_t runners_ = 0;
  uint64_t seen_unclaimed_ = 0;
  std::chrono::steady_clock::time_point seen_at_;
};

class Crew {
 public:
  // While it lives, the thread may block. `crew` may be null.
  class OffWatch {
   public:
    explicit OffWatch(Crew *crew) : crew_(crew) {
      if (crew_ != nullptr) crew_->leave_watch();
    }
    OffWatch(const OffWatch &) = delete;
    OffWatch &operator=(const OffWatch &) = delete;
    ~OffWatch() {
      if (crew_ != nullptr) crew_->join_watch();
    }

   private:
    Crew *crew_;
  };

  explicit Crew(uint32_t size) : size_(size) {}

  uint32_t size() const { return size_; }

  void join_watch() { ++on_watch_; }
  // Wakes another thread, if this was the last.
  void leave_watch();
  bool has_several_on_watch() const { return on_watch_ > 1; }
  // Returns when this thread is needed on watch, which may be at once.
  void rest();

  // Runs those lanes, or as many as others leave. Only off watch.
  void run(SharedCall &call, uint64_t lanes);
  // Returns false if no call needs help.
  bool help();

 private:
  void work_on(SharedCall &call);

  const uint32_t size_;
  std::atomic<uint32_t> on_watch_ = 0;
  std::atomic<uint32_t> resting_ = 0;
  std::atomic<bool> has_offers_ = false;
  std::mutex mutex_;
  std::condition_variable needed_;
  uint32_t wakes_ = 0;
  std::vector<SharedCall *> offers_;
};

}  // namespace hostrpc
