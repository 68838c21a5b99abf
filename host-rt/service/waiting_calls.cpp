#include "host-rt/service/waiting_calls.h"

#include <algorithm>

#include "host-rt/base/fatal.h"
#include "host-rt/call/conversation.h"

namespace hostrpc {

class WaitingCalls::Job final : public SharedCall, public Recycled {
 public:
  Job(WaitingCalls &owner, const ReceivedCall &received, FastPlan plan, uint32_t mailbox)
      : SharedCall(owner.channel_),
        mailbox(mailbox),
        call(received),
        owner_(owner),
        values_(call.values, call.values + size_t{call.lanes} *
                                               ReceivedCall::values_per_lane(call.site().shape)),
        plan_(std::move(plan)) {
    call.values = values_.data();
    if (call.origins == nullptr) return;
    origins_.assign(call.origins, call.origins + call.lanes);
    call.origins = origins_.data();
  }

  // Returns a bit for each lane that can run now.
  uint64_t prepare_to_share() {
    if (plan_.applies()) {
      replies_.resize(call.lanes);
      return ~uint64_t{0} >> (wire::kMaxLanes - call.lanes);
    }
    converse();
    return conversation->gather();
  }

  void converse() {
    if (!conversation) conversation = std::make_unique<Conversation>(call, plan_);
    for (uint32_t rank = 0; rank < answers.size(); ++rank) {
      if (!conversation->resume(rank, answers[rank]))
        corrupt_message("a size that was not asked for");
    }
  }

  void run_lane(uint32_t rank) override {
    if (conversation) return conversation->run_lane(rank);
    FastCall().run(call, plan_, rank, std::span(replies_).subspan(rank, 1));
  }

  void finish() override {
    if (conversation) return owner_.advance(this);
    owner_.reply(*this, replies_, true);
  }

  const uint32_t mailbox;
  ReceivedCall call;
  std::unique_ptr<Conversation> conversation;
  RecycledVector<uint64_t> answers;
  bool awaits_answer = false;
  bool has_turn = false;

 private:
  WaitingCalls &owner_;
  RecycledVector<uint64_t> values_;
  RecycledVector<wire::Origin> origins_;
  FastPlan plan_;
  RecycledVector<wire::Reply> replies_;
};

WaitingCalls::WaitingCalls(const CallOwner &channel, Ring &ring, ThreadPool *pool)
    : channel_(channel),
      ring_(ring),
      pool_(pool),
      large_copy_turns_(pool != nullptr ? pool->size() : 1) {}

WaitingCalls::~WaitingCalls() = default;

void WaitingCalls::accept(const ReceivedCall &call, const FastPlan &plan, uint32_t mailbox) {
  jobs_[mailbox] = std::make_unique<Job>(*this, call, plan, mailbox);
}

void WaitingCalls::accept_answer(uint32_t mailbox, std::span<const uint64_t> sizes) {
  const std::unique_lock lock = lock_if_shared();
  Job *job = jobs_[mailbox].get();
  if (job == nullptr || !job->awaits_answer || job->call.lanes != sizes.size())
    corrupt_message("no call to continue");
  job->awaits_answer = false;
  job->answers.assign(sizes.begin(), sizes.end());
}

void WaitingCalls::proceed(uint32_t mailbox) {
  Job &job = *jobs_[mailbox];
  if (pool_ == nullptr) {
    job.converse();
  } else if (const uint64_t lanes = job.prepare_to_share(); lanes != 0) {
    return pool_->run(job, lanes);
  }
  advance(&job);
}

void WaitingCalls::advance(Job *job) {
  while (job != nullptr) {
    Conversation &conversation = *job->conversation;
    using Progress = Conversation::Progress;
    const Progress progress = conversation.advance(job->has_turn);
    if (progress == Progress::kReturning || progress == Progress::kTransferring) {
      job = reply(*job, conversation.replies(), progress == Progress::kReturning);
    } else if (!(progress == Progress::kNeedsTurn ? take_turn(*job) : is_write_confirmed(*job))) {
      return;
    }
  }
}

bool WaitingCalls::is_write_confirmed(Job &job) {
  const std::unique_lock lock = lock_if_shared();
  if (job.conversation->awaited().is_confirmed()) return true;
  awaiting_writes_.push_back(&job);
  return false;
}

void WaitingCalls::wake() {
  const auto take_ready = [&]() -> Job * {
    const std::unique_lock lock = lock_if_shared();
    const auto ready = std::ranges::find_if(awaiting_writes_, [](const Job *job) {
      return job->conversation->awaited().is_confirmed();
    });
    if (ready == awaiting_writes_.end()) return nullptr;
    Job *job = *ready;
    awaiting_writes_.erase(ready);
    return job;
  };
  while (Job *job = take_ready()) advance(job);
}

bool WaitingCalls::take_turn(Job &job) {
  const std::unique_lock lock = lock_if_shared();
  job.has_turn = true;  // A queued job has its turn when it leaves the queue.
  if (large_copy_turns_ == 0) {
    awaiting_turns_.push_back(&job);
    return false;
  }
  --large_copy_turns_;
  return true;
}

WaitingCalls::Job *WaitingCalls::reply(Job &job, std::span<const wire::Reply> replies,
                                       bool is_last) {
  std::unique_ptr<Job> finished;  // Destroyed after the lock is released.
  const std::unique_lock lock = lock_if_shared();
  ring_.reply(job.mailbox, replies);
  job.awaits_answer = !is_last;
  if (!is_last) return nullptr;
  finished = std::move(jobs_[job.mailbox]);
  if (!job.has_turn) return nullptr;
  if (awaiting_turns_.empty()) {
    ++large_copy_turns_;
    return nullptr;
  }
  Job *next = awaiting_turns_.front();
  awaiting_turns_.pop_front();
  return next;
}

}  // namespace hostrpc
