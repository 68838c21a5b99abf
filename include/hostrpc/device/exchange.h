// A call that waits: take a mailbox, send messages, await replies, give it back.
#pragma once

#include <hostrpc/device/mailbox_pool.h>
#include <hostrpc/device/ring.h>
#include <hostrpc/wire.h>

namespace hostrpc::device {

class Exchange {
 public:
  HOSTRPC_DEVICE Exchange(const LaneGroup &group, uint32_t call_no)
      : group_(group), call_no_(call_no) {}

  HOSTRPC_DEVICE const LaneGroup &group() const { return group_; }

  // The mailbox comes first: waiting for one with a ticket in hand would stall the host.
  HOSTRPC_INLINED void open() {
    if (group_.leads()) lease_ = take_mailbox(&device_state()->mailboxes);
    const uint32_t both = group_.from_leader(lease_.replies * wire::kMailboxes + lease_.index);
    lease_.index = both % wire::kMailboxes;
    lease_.replies = both / wire::kMailboxes;
  }

  // For a group of one.
  HOSTRPC_INLINED void open_bulk() {
    lease_ = take_mailbox(&device_state()->bulk_mailboxes);
    is_bulk_ = true;
  }

  HOSTRPC_DEVICE uint32_t mailbox() const {
    return lease_.index + (is_bulk_ ? wire::kMailboxes : 0);
  }

  HOSTRPC_DEVICE Global<uint8_t> *staging() const {
    return is_bulk_ ? bulk()->staging : pinned_memory()->staging[lease_.index];
  }

  // Every lane sends `count` values and gets its own reply.
  HOSTRPC_INLINED wire::Reply round_trip(const uint64_t *values, uint32_t count, bool resumes) {
    Message message(group_, {call_no_, 0, mailbox(), 0, resumes}, wire::words_for(count));
    message.put_values(values, count);
    const wire::Reply reply = await_reply(message);
    // The reply shows how far the host is, which spares everyone a read across the bus. A store
    // that is late only understates it.
    if (group_.leads()) gpu::store_relaxed(&device_state()->known_consumed, message.end());
    return reply;
  }

  // Of the last reply.
  HOSTRPC_INLINED int errno_of(const wire::Reply &reply) const {
    if (reply.error_number != wire::kLargeErrno) return static_cast<int>(reply.error_number);
    auto *large = global_at<wire::LargeErrnos>(binding().pinned +
                                               wire::large_errnos_offset(binding().ring_shift));
    while (true) {
      const uint64_t word = gpu::load_pinned(is_bulk_ ? &bulk()->large_errno
                                                      : &large->words[lease_.index][group_.rank()]);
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
    const Message message(LaneGroup::alone(), {call_no_, 0, mailbox(), 0, true},
                          wire::words_for(1));
    message.put_values(&staged, 1);
  }

  HOSTRPC_INLINED void finish() {
    group_.sync();  // Every lane must have read its reply before the cells can be reused.
    if (is_bulk_) {
      give_back(&device_state()->bulk_mailboxes, lease_);
    } else if (group_.leads()) {
      give_back(&device_state()->mailboxes, lease_);
    }
  }

 private:
  HOSTRPC_DEVICE Global<wire::BulkMailbox> *bulk() const {
    return global_at<wire::BulkMailbox>(
        binding().pinned + wire::bulk_mailbox_offset(binding().ring_shift, lease_.index));
  }

  // Far back in the queue, a poll would only take the bus from the calls that are ahead.
  HOSTRPC_INLINED wire::Reply await_reply(Message &message) {
    constexpr uint32_t kEagerPolls = 8;
    constexpr int32_t kShortBacklog = 1024;
    constexpr uint32_t kLeastNsPerWord = 4;
    const uint64_t tag = wire::reply_tag(lease_.replies++);
    const Global<wire::ReplyCell> *from =
        is_bulk_ ? &bulk()->reply : &pinned_memory()->replies[lease_.index][group_.rank()];
    for (Backoff backoff(kEagerPolls);;) {
      const Chunk words = load_chunk(from);
      const wire::ReplyCell cell{words[0], words[1]};
      if (wire::has_reply_tag(cell, tag)) return wire::Reply::unpack(cell);
      if (message.backlog() <= kShortBacklog) {
        backoff.pause();
      } else {
        sleep_for_backlog(message.backlog(), kLeastNsPerWord);
        message.look_again();
      }
    }
  }

  LaneGroup group_;
  uint32_t call_no_;
  Lease lease_;  // Only the leader knows whether it queued.
  bool is_bulk_ = false;
};

}  // namespace hostrpc::device
