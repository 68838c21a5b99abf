#include "host-rt/service/held_answers.h"

#include <algorithm>
#include <chrono>
#include <vector>

#include "host-rt/service/ring.h"

namespace hostrpc {
namespace {

using namespace std::chrono_literals;

class HeldAnswers {
 public:
  // Never destroyed: a destructor for a thread's object would take the loader's lock.
  static HeldAnswers &of_this_thread() {
    [[gnu::tls_model("initial-exec")]] static thread_local HeldAnswers *held = nullptr;
    if (held == nullptr) held = new HeldAnswers;
    return *held;
  }

  // A position must not overtake one that is held, so all is held from the first answer on.
  bool holds(Flushing flushing) {
    if (is_giving_ || (give_held_answers == nullptr && !has_kernel_output())) return false;
    if (flushing == Flushing::kAtOnce) {
      flush_kernel_output();
      return false;
    }
    last_ = Clock::now();
    if (give_held_answers == nullptr) first_ = last_;
    give_held_answers = [] { of_this_thread().give(); };
    return true;
  }

  void add(uint64_t &consumed, uint64_t position) {
    std::erase_if(positions_, [&](const auto &held) { return held.first == &consumed; });
    positions_.emplace_back(&consumed, position);
  }

  void add(Ring &ring, uint32_t mailbox, std::span<const wire::Reply> replies) {
    groups_.push_back({&ring, mailbox, replies.size()});
    replies_.insert(replies_.end(), replies.begin(), replies.end());
  }

  void give_if_due(bool is_busy) {
    constexpr auto kLongestHold = 1ms;
    constexpr auto kLinger = 20us;
    constexpr uint32_t kBatchesPerTry = 16;
    // A lone caller sends nothing until it has its reply, so it is seldom kept waiting for others.
    const bool is_alone = groups_.size() == 1 && was_alone_ && num_batches_ % kBatchesPerTry != 0;
    const Clock::time_point now = Clock::now();
    if (now - first_ >= kLongestHold || (!is_busy && (is_alone || now - last_ >= kLinger))) give();
  }

 private:
  using Clock = std::chrono::steady_clock;

  struct Group {
    Ring *ring;
    uint32_t mailbox;
    size_t lanes;
  };

  void give() {
    flush_kernel_output();
    is_giving_ = true;
    for (const auto &[consumed, position] : positions_)
      std::atomic_ref(*consumed).store(position, std::memory_order_release);
    std::span<const wire::Reply> rest = replies_;
    for (const Group &group : groups_) {
      group.ring->reply(group.mailbox, rest.first(group.lanes));
      rest = rest.subspan(group.lanes);
    }
    is_giving_ = false;
    give_held_answers = nullptr;
    was_alone_ = groups_.size() <= 1;
    ++num_batches_;
    positions_.clear();
    groups_.clear();
    replies_.clear();
  }

  std::vector<std::pair<uint64_t *, uint64_t>> positions_;
  std::vector<Group> groups_;
  std::vector<wire::Reply> replies_;
  Clock::time_point first_;
  Clock::time_point last_;
  uint32_t num_batches_ = 0;
  bool was_alone_ = false;
  bool is_giving_ = false;
};

}  // namespace

bool hold_position(Flushing flushing, uint64_t &consumed, uint64_t position) {
  HeldAnswers &held = HeldAnswers::of_this_thread();
  if (!held.holds(flushing)) return false;
  held.add(consumed, position);
  return true;
}

bool hold_replies(Flushing flushing, Ring &ring, uint32_t mailbox,
                  std::span<const wire::Reply> replies) {
  HeldAnswers &held = HeldAnswers::of_this_thread();
  if (!held.holds(flushing)) return false;
  held.add(ring, mailbox, replies);
  return true;
}

void give_answers_if_due(bool is_busy) { HeldAnswers::of_this_thread().give_if_due(is_busy); }

}  // namespace hostrpc
