// A channel's calls that hold a mailbox, from when they leave the ring until their last reply.
// A thread waits for each, so any two that are here at once are unordered, and may run together.
#pragma once

#include <array>
#include <deque>
#include <memory>
#include <mutex>

#include "host-rt/call/fast_path.h"
#include "host-rt/service/ring.h"
#include "host-rt/service/thread_pool.h"

namespace hostrpc {

class WaitingCalls {
 public:
  // `pool` is null for one thread.
  WaitingCalls(const CallOwner &channel, Ring &ring, ThreadPool *pool);
  ~WaitingCalls();

  // The ring's reader calls these three. After either of the last two, proceed() must follow.
  bool is_in_use(uint32_t mailbox) const {
    const std::unique_lock lock = lock_if_shared();
    return jobs_[mailbox] != nullptr;
  }
  void accept(const ReceivedCall &call, const FastPlan &plan, uint32_t mailbox);
  // `sizes` has what each lane staged for the last reply.
  void accept_answer(uint32_t mailbox, std::span<const uint64_t> sizes);

  // Takes the call to its next reply, and may block in a host function.
  void proceed(uint32_t mailbox);
  // Likewise for the calls that were waiting for a write which is now confirmed.
  void wake();

 private:
  class Job;

  std::unique_lock<std::mutex> lock_if_shared() const {
    return pool_ != nullptr ? std::unique_lock(mutex_) : std::unique_lock<std::mutex>();
  }
  void advance(Job *job);
  // These return false if the job has to wait, and then another message takes it on.
  bool take_turn(Job &job);
  bool is_write_confirmed(Job &job);
  // Returns the job that gets this one's turn, if any.
  Job *reply(Job &job, std::span<const wire::Reply> replies, bool is_last);

  const CallOwner &channel_;
  Ring &ring_;
  ThreadPool *pool_;
  // Held around each reply, so the mailbox's next message finds its state complete.
  mutable std::mutex mutex_;
  std::array<std::unique_ptr<Job>, wire::kAllMailboxes> jobs_;
  // The turns that are free. With one for each thread, a blocked call holds up no other.
  uint32_t large_copy_turns_;
  std::deque<Job *> awaiting_turns_;
  std::vector<Job *> awaiting_writes_;
};

}  // namespace hostrpc
