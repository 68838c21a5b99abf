// One call for a whole warp or block. All threads run the same loop, so it is right in lockstep
// too.
//
// Only the first thread fences. The barriers on either side extend that to the others' copies.
#pragma once

#include <hostrpc/device/buffer_call.h>
#include <hostrpc/device/team.h>

namespace hostrpc::device {

// Bulk mailboxes are few, so only a call whose buffers need one takes one.
inline bool needs_bulk_mailbox(const Call &call) {
  uint64_t total = 0;
  for (uint32_t i = 0; i < call.num_buffers; ++i) {
    const Buffer &buffer = call.buffers[i];
    if (buffer.is(HOSTRPC_ARG_SIZED)) {
      total += wire::staged_span(buffer.address, buffer.stated_size());
    } else if (!buffer.is(HOSTRPC_ARG_TEXT)) {
      total += buffer.objects->base != 0 ? buffer.objects->size : wire::kBulkStagingBytes;
    }
  }
  return total > wire::kStagingBytes;
}

inline bool has_private_output(const Call &call) {
  if (call.leads_on) return true;
  for (uint32_t i = 0; i < call.num_buffers; ++i) {
    const Buffer &buffer = call.buffers[i];
    if (buffer.is(HOSTRPC_ARG_FROM_HOST) && gpu::is_private(generic_at<const void>(buffer.address)))
      return true;
  }
  return false;
}

// The first thread's part.
template <typename Requests>
class Speaker {
 public:
  explicit Speaker(const Call &call) : call_(call), steps_(call, LaneGroup::alone()) {}

  HOSTRPC_INLINED void open() { steps_.open(needs_bulk_mailbox(call_)); }

  // The copies that go ahead, then one for each reply.
  HOSTRPC_INLINED Order next_order() {
    Order order;
    order.transfer = sent_ < call_.num_buffers ? steps_.send_ahead(sent_++) : ask_host(order);
    const bool is_private = order.transfer.kind == Transfer::Kind::kPatches
                                ? has_private_output(call_)
                                : gpu::is_private(generic_at<const void>(order.transfer.address));
    if (is_private) {
      order.transfer.perform();
      order.transfer.count = 0;
    }
    return order;
  }

  HOSTRPC_INLINED void finish() { steps_.finish(); }

 private:
  HOSTRPC_INLINED Transfer ask_host(Order &order) {
    const Transfer transfer = steps_.ask_host(resumes_);
    resumes_ = true;
    if (!steps_.has_returned()) return transfer;
    const Outcome outcome = steps_.outcome();
    order.result = outcome.value;
    order.error_number = outcome.error_number;
    order.is_last = 1;
    return transfer;
  }

  const Call &call_;
  BufferSteps<Requests> steps_;
  uint32_t sent_ = 0;
  bool resumes_ = false;
};

template <typename Team, typename Requests = NoRequests>
[[gnu::noinline]] Outcome call_together(const Call &call) {
  const Team team;
  const bool speaks = team.workers().rank == 0;
  Speaker<Requests> speaker(call);
  if (speaks) speaker.open();
  while (true) {
    const Order order = team.broadcast(speaks ? speaker.next_order() : Order{});
    order.transfer.perform(team.workers());
    team.sync();
    if (order.is_last == 0) continue;
    if (speaks) speaker.finish();
    return {order.result, order.error_number};
  }
}

}  // namespace hostrpc::device
