// Takes a mailbox and gives it back. One lane does so for its group.
#pragma once

#include <hostrpc/device/ring.h>
#include <hostrpc/wire.h>

namespace hostrpc::device {

struct Lease {
  uint32_t index = 0;
  uint32_t replies = 0;  // That the mailbox has had.
  bool queued = false;
};

constexpr uint32_t kHeld = 1;

template <uint32_t kCount>
HOSTRPC_INLINED inline Global<wire::MailboxPool<kCount>> *pool_of(
    Global<wire::DeviceState> *state) {
  if constexpr (kCount == wire::kMailboxes) {
    return &state->mailboxes;
  } else {
    return &state->bulk_mailboxes;
  }
}

// Returns what its state was.
template <uint32_t kCount>
HOSTRPC_DEVICE uint32_t try_mailbox(Global<wire::MailboxPool<kCount>> *pool, uint32_t index) {
  return gpu::fetch_or(&pool->states[index], kHeld);
}

// Once one group has had to queue, all do until the queue is empty. They are admitted in order of
// arrival, so that threads which call in a loop cannot starve the others.
template <uint32_t kCount>
HOSTRPC_RARE inline Lease queue_for_mailbox(uint32_t index, uint32_t found, uint64_t departures) {
  constexpr uint32_t kLeastNsPerCall = 128;
  Global<wire::MailboxPool<kCount>> *pool = pool_of<kCount>(device_state());
  const uint64_t arrival = gpu::fetch_add(&pool->arrivals, 1);
  if (arrival >= departures + kCount) {
    if ((found & kHeld) == 0) gpu::store_relaxed(&pool->states[index], found);
    found = kHeld;
    for (; arrival >= departures + kCount; departures = gpu::load_relaxed(&pool->departures))
      sleep_for_backlog(arrival - departures - kCount + 1, kLeastNsPerCall);
  }
  // One is free, or will be when the groups that did not queue have been served. It is most
  // likely the one taken kCount arrivals ago.
  Backoff backoff(0);
  for (uint32_t tries = 0; (found & kHeld) != 0; ++tries) {
    if (tries % kCount == kCount - 1) backoff.pause();
    index = (arrival + tries) % kCount;
    found = try_mailbox(pool, index);
  }
  return {index, found >> 1, true};
}

// A try for the warp's own mailbox. Its three accesses are independent, so they cost one trip to
// device memory, which the caller's next accesses can share.
template <uint32_t kCount>
class Attempt {
 public:
  HOSTRPC_INLINED explicit Attempt(Global<wire::MailboxPool<kCount>> *pool)
      : pool_(pool),
        index_(gpu::warp_hint() % kCount),
        departures_(gpu::load_relaxed(&pool->departures)),
        arrivals_(gpu::load_relaxed(&pool->arrivals)),
        found_(try_mailbox(pool, index_)) {}

  HOSTRPC_INLINED bool has_won() const {
    return (static_cast<uint32_t>(arrivals_ ^ departures_) | (found_ & kHeld)) == 0;
  }
  HOSTRPC_INLINED Lease lease() const { return {index_, found_ >> 1, false}; }

  // One of these two follows an attempt that has not won.
  HOSTRPC_INLINED Lease queue() const {
    return queue_for_mailbox<kCount>(index_, found_, departures_);
  }
  HOSTRPC_INLINED void withdraw() const {
    if ((found_ & kHeld) == 0) gpu::store_relaxed(&pool_->states[index_], found_);
  }

 private:
  Global<wire::MailboxPool<kCount>> *pool_;
  uint32_t index_;
  uint64_t departures_;
  uint64_t arrivals_;
  uint32_t found_;
};

template <uint32_t kCount>
HOSTRPC_INLINED inline Lease take_mailbox(Global<wire::MailboxPool<kCount>> *pool) {
  const Attempt<kCount> attempt(pool);
  if (!attempt.has_won()) [[unlikely]]
    return attempt.queue();
  return attempt.lease();
}

template <uint32_t kCount>
HOSTRPC_INLINED inline void give_back(Global<wire::MailboxPool<kCount>> *pool, const Lease &lease) {
  gpu::store_relaxed(&pool->states[lease.index], lease.replies << 1);
  if (lease.queued) gpu::fetch_add(&pool->departures, 1);
}

}  // namespace hostrpc::device
