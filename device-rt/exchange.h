// One group's use of the channel: take a mailbox, send messages, await replies, give it back.
//
// Nothing deadlocks, because a group that holds a mailbox or a ring position waits only for the
// host, and the host waits only for the holders of earlier positions, which are already running.
#pragma once

#include <hostrpc/wire.h>

#include "device-rt/lane_group.h"
#include "device-rt/memory.h"

// The pass defines it.
extern "C" const hostrpc::gpu::Global<hostrpc::wire::Binding> __hostrpc_binding;

namespace hostrpc::device {

class Exchange {
 public:
  [[gnu::always_inline]] Exchange(uint32_t call_no, uint32_t num_values)
      : group_(num_values <= wire::kMaxSharedValues ? LaneGroup::sharing(call_no)
                                                    : LaneGroup::alone()),
        pinned_(global_at<wire::PinnedMemory>(__hostrpc_binding.pinned)),
        state_(global_at<wire::DeviceState>(__hostrpc_binding.state)),
        ring_shift_(__hostrpc_binding.ring_shift),
        image_(__hostrpc_binding.image),
        call_no_(call_no) {
    if (pinned_ == nullptr) {
      gpu::fail("a kernel with host calls must be launched by code that hostrpc-c++ linked");
    }
    // The mailbox comes first: waiting for one with a ring position in hand would stall the host.
    const uint32_t taken = group_.from_leader(group_.leads() ? take_mailbox() : 0);
    mailbox_ = taken % wire::kMailboxes;
    replies_ = taken / wire::kMailboxes;
  }

  const LaneGroup &group() const { return group_; }
  Global<uint8_t> *staging() const { return pinned_->staging[mailbox_]; }

  // Every lane sends `count` values and gets its own reply.
  [[gnu::always_inline]] wire::Reply round_trip(const uint64_t *values, uint32_t count,
                                                bool resumes) {
    const uint32_t lanes = group_.size();
    // The low half of a position holds both its index and its lap tag.
    const uint32_t start =
        group_.from_leader(group_.leads() ? take_words(1 + lanes * wire::words_for(count)) : 0);
    if (group_.leads()) {
      put(start, wire::Header{call_no_, image_, mailbox_, lanes, resumes}.pack());
    }
    wire::encode_values(values, count, [&](uint32_t word, uint64_t payload) {
      put(start + 1 + word * lanes + group_.rank(), payload);
    });
    return await_reply();
  }

  // Of the last reply.
  [[gnu::always_inline]] int errno_of(const wire::Reply &reply) const {
    if (reply.error_number != wire::kLargeErrno) return static_cast<int>(reply.error_number);
    const auto *large =
        reinterpret_cast<Global<wire::LargeErrnos> *>(ring() + (uint64_t{1} << ring_shift_));
    while (true) {
      const uint64_t word = load_relaxed(&large->words[mailbox_][group_.rank()]);
      if (wire::has_reply_tag({word, word}, wire::reply_tag(replies_ - 1)))
        return static_cast<int>(word);
    }
  }

  [[gnu::always_inline]] void finish() {
    group_.sync();  // Every lane must have read its reply before the cells can be reused.
    if (!group_.leads()) return;
    store_relaxed(&state_->mailboxes[mailbox_], replies_ << 1);
    if (queued_) __atomic_fetch_add(&state_->departures, 1, __ATOMIC_RELAXED);
  }

 private:
  static constexpr uint32_t kHeld = 1;
  static constexpr uint32_t kEagerPolls = 8;

  Global<uint64_t> *ring() const { return reinterpret_cast<Global<uint64_t> *>(pinned_ + 1); }

  uint32_t try_mailbox(uint32_t mailbox) const {
    return __atomic_fetch_or(&state_->mailboxes[mailbox], kHeld, __ATOMIC_RELAXED);
  }

  // Returns the mailbox's count of replies times kMailboxes, plus its index.
  [[gnu::always_inline]] uint32_t take_mailbox() {
    // These three are independent, so they cost one trip to device memory.
    uint32_t mailbox = gpu::warp_hint() % wire::kMailboxes;
    const uint64_t departures = load_relaxed(&state_->departures);
    const uint64_t arrivals = load_relaxed(&state_->arrivals);
    uint32_t found = try_mailbox(mailbox);
    queued_ = arrivals != departures || (found & kHeld) != 0;
    if (queued_) [[unlikely]]
      found = queue_for_mailbox(mailbox, found, departures);
    return (found >> 1) * wire::kMailboxes + mailbox;
  }

  // Once one group has had to queue, all do until the queue is empty. They are admitted in order of
  // arrival, so that threads which call in a loop cannot starve the others.
  [[gnu::always_inline]] uint32_t queue_for_mailbox(uint32_t &mailbox, uint32_t found,
                                                    uint64_t departures) const {
    const uint64_t arrival = __atomic_fetch_add(&state_->arrivals, 1, __ATOMIC_RELAXED);
    if (arrival >= departures + wire::kMailboxes) {
      if ((found & kHeld) == 0) store_relaxed(&state_->mailboxes[mailbox], found);
      found = kHeld;
      for (Backoff backoff(0); arrival >= load_relaxed(&state_->departures) + wire::kMailboxes;) {
        backoff.pause();
      }
    }
    // One is free, or will be when the groups that did not queue have been served. It is most
    // likely the one taken kMailboxes arrivals ago.
    Backoff backoff(0);
    for (uint32_t tries = 0; (found & kHeld) != 0; ++tries) {
      if (tries % wire::kMailboxes == wire::kMailboxes - 1) backoff.pause();
      mailbox = (arrival + tries) % wire::kMailboxes;
      found = try_mailbox(mailbox);
    }
    return found;
  }

  // Returns the ticket, once the host has copied out the previous lap's words. No fence is needed:
  // the stores that follow depend on the position that was read.
  [[gnu::always_inline]] uint32_t take_words(uint32_t words) const {
    const uint64_t capacity = uint64_t{1} << ring_shift_;
    uint64_t consumed = load_relaxed(&state_->known_consumed);
    const uint64_t start = __atomic_fetch_add(&state_->next_position, words, __ATOMIC_RELAXED);
    for (Backoff backoff(1); start + words > consumed + capacity;) {
      backoff.pause();
      consumed = load_relaxed(&pinned_->consumed);
      __atomic_fetch_max(&state_->known_consumed, consumed, __ATOMIC_RELAXED);
    }
    return static_cast<uint32_t>(start);
  }

  [[gnu::always_inline]] void put(uint32_t position, uint64_t payload) const {
    store_relaxed(&ring()[wire::low_bits(position, ring_shift_)],
                  wire::lap_tag(position, ring_shift_) | payload);
  }

  [[gnu::always_inline]] wire::Reply await_reply() {
    const uint64_t tag = wire::reply_tag(replies_++);
    for (Backoff backoff(kEagerPolls);; backoff.pause()) {
      const Chunk words = load_chunk(&pinned_->replies[mailbox_][group_.rank()]);
      const wire::ReplyCell cell{words[0], words[1]};
      if (wire::has_reply_tag(cell, tag)) return wire::Reply::unpack(cell);
    }
  }

  LaneGroup group_;
  Global<wire::PinnedMemory> *pinned_;
  Global<wire::DeviceState> *state_;
  uint32_t ring_shift_;
  uint32_t image_;
  uint32_t call_no_;
  uint32_t mailbox_;
  uint32_t replies_;
  bool queued_ = false;  // In the leader only.
};

}  // namespace hostrpc::device
