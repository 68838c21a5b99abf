// A call that waits: take a mailbox, send messages, await replies, give it back.
#pragma once

#include <hostrpc/device/mailbox_pool.h>
#include <hostrpc/device/ring.h>
#include <hostrpc/wire.h>

namespace hostrpc::device {

// A poll that left with its message would arrive before the answer exists, and cost a second trip.
HOSTRPC_INLINED inline uint32_t poll_delay(const Route &route) {
  return gpu::load_relaxed(&route.state->poll_delay);
}

// Far back in the queue, a poll would only take the bus from the calls that are ahead.
class PollPace {
 public:
  HOSTRPC_INLINED void pause(const Global<wire::DeviceState> *state, Ticket &ticket) {
    constexpr int32_t kShortBacklog = 1024;
    constexpr uint32_t kLeastNsPerWord = 4;
    if (ticket.backlog() <= kShortBacklog) return backoff_.pause();
    sleep_for_backlog(ticket.backlog(), kLeastNsPerWord);
    ticket.consumed = gpu::load_relaxed(&state->known_consumed);
  }

 private:
  static constexpr uint32_t kEagerPolls = 8;

  Backoff backoff_ = Backoff(kEagerPolls);
};

class Exchange {
 public:
  HOSTRPC_DEVICE Exchange(const LaneGroup &group, uint32_t call_no)
      : group_(group), call_no_(call_no) {}

  HOSTRPC_DEVICE const LaneGroup &group() const { return group_; }

  // The mailbox comes first: waiting for one with a ticket in hand would stall the host.
  HOSTRPC_INLINED void open(const Route &route) {
    if (group_.leads()) lease_ = take_mailbox(&route.state->mailboxes);
    const uint32_t both = group_.from_leader(lease_.replies * wire::kMailboxes + lease_.index);
    lease_.index = both % wire::kMailboxes;
    lease_.replies = both / wire::kMailboxes;
  }

  // These two are for a group of one.
  HOSTRPC_INLINED void open_bulk(const Route &route) {
    lease_ = take_mailbox(&route.state->bulk_mailboxes);
    is_bulk_ = true;
  }
  HOSTRPC_INLINED void open_with(const Lease &lease) { lease_ = lease; }

  HOSTRPC_DEVICE uint32_t mailbox() const {
    return lease_.index + (is_bulk_ ? wire::kMailboxes : 0);
  }

  HOSTRPC_DEVICE Global<uint8_t> *staging() const {
    return is_bulk_ ? pinned_memory()->bulk[lease_.index].staging
                    : pinned_memory()->staging[lease_.index];
  }

  HOSTRPC_DEVICE wire::Header header(bool resumes) const {
    return {call_no_, 0, mailbox(), 1, resumes};
  }

  // Each lane polls the cell of its rank until that has the tag, and then accepts it.
  HOSTRPC_INLINED const Global<wire::ReplyCell> *cells(const Route &route) const {
    return route.pinned->replies[mailbox()];
  }
  HOSTRPC_INLINED uint64_t next_tag() const { return wire::reply_tag(lease_.replies); }

  HOSTRPC_INLINED void accept(const Route &route, const Ticket &ticket) {
    ++lease_.replies;
    // The reply shows how far the host is, which spares everyone a read across the bus. A store
    // that is late only understates it.
    if (group_.leads()) gpu::store_relaxed(&route.state->known_consumed, ticket.end);
  }

  // Of the last reply.
  HOSTRPC_INLINED int errno_of(const wire::Reply &reply) const {
    if (reply.error_number != wire::kLargeErrno) return static_cast<int>(reply.error_number);
    while (true) {
      const uint64_t word =
          gpu::load_pinned(&pinned_memory()->large_errnos[mailbox()][group_.rank()]);
      if (wire::has_reply_tag({word, word}, wire::reply_tag(lease_.replies - 1)))
        return static_cast<int>(word);
    }
  }

  // Tells the host that the last reply's bytes are stored, so that the next call to change them may
  // return. Whoever sees this ticket taken, and acquires, sees those bytes.
  HOSTRPC_INLINED void confirm() const {
    group_.sync();
    if (!group_.leads()) return;
    gpu::release_to_device();
    const uint64_t staged = 0;
    send_message(Route::load(), LaneGroup::alone(), header(true).pack(), &staged, 1);
  }

  HOSTRPC_INLINED void finish(const Route &route) {
    group_.sync();  // Every lane must have read its reply before the cells can be reused.
    if (is_bulk_) {
      give_back(&route.state->bulk_mailboxes, lease_);
    } else if (group_.leads()) {
      give_back(&route.state->mailboxes, lease_);
    }
  }

 private:
  LaneGroup group_;
  uint32_t call_no_;
  Lease lease_;  // Only the leader knows whether it queued.
  bool is_bulk_ = false;
};

}  // namespace hostrpc::device
