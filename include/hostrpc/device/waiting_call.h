// A call that each lane makes for itself, and waits for.
#pragma once

#include <hostrpc/device/buffers.h>
#include <hostrpc/device/exchange.h>
#include <hostrpc/device/requests.h>

namespace hostrpc::device {

HOSTRPC_INLINED inline Outcome call_with_values(const Call &call) {
  Exchange exchange(form_group(call.call_no, call.num_args), call.call_no);
  exchange.open();
  const wire::Reply reply = exchange.round_trip(call.values, call.num_args, false);
  const Outcome outcome{reply.value, call.carries_errno ? exchange.errno_of(reply) : 0};
  exchange.finish();
  return outcome;
}

// The steps of a call with buffers. Each transfer that one returns is to be performed at once.
template <typename Requests>
class BufferSteps {
 public:
  HOSTRPC_INLINED BufferSteps(const Call &call, const LaneGroup &group)
      : call_(call), exchange_(group, call.call_no) {}

  HOSTRPC_INLINED void open() {
    exchange_.open();
    name_caller(call_);
    const uint32_t room = wire::staging_share(exchange_.group().size());
    share_ = {exchange_.staging() + size_t{room} * exchange_.group().rank(), room};
  }

  HOSTRPC_INLINED Transfer send_ahead(uint32_t buffer) { return share_.plan(call_, buffer); }

  // Each lane fences for itself and then writes ring words of its own, so no lane depends on
  // another's fence. The same pair covers pinned and managed memory that the host uses in place.
  // An answer also confirms every lane's patches, so its ticket comes after them all.
  HOSTRPC_INLINED Transfer ask_host(bool resumes) {
    if (resumes) exchange_.group().sync();
    release_to_host();
    reply_ = exchange_.round_trip(call_.values, resumes ? 1 : call_.num_values(), resumes);
    acquire_from_host();
    Requests::answer(call_, exchange_, reply_);
    const Transfer transfer = share_.answer(reply_, exchange_.staging());
    call_.values[0] = transfer.bytes_staged();
    return transfer;
  }

  HOSTRPC_INLINED bool has_returned() const { return reply_.returns(); }

  // The bytes have been read, and stored, before the staging area passes to its next owner.
  HOSTRPC_INLINED Outcome finish() {
    const Outcome outcome{reply_.value, exchange_.errno_of(reply_)};
    if (reply_.confirms) exchange_.confirm();
    exchange_.finish();
    return outcome;
  }

 private:
  Call call_;
  Exchange exchange_;
  Share share_;
  wire::Reply reply_;
};

using CallWithBuffers = BufferSteps<NoRequests>;

template <typename Steps>
HOSTRPC_INLINED inline Outcome take_steps(const Call &call) {
  Steps steps(call, form_group(call.call_no, call.num_values()));
  steps.open();
  for (uint32_t i = 0; i < call.num_buffers; ++i) steps.send_ahead(i).perform();
  for (bool resumes = false;; resumes = true) {
    steps.ask_host(resumes).perform();
    if (steps.has_returned()) return steps.finish();
  }
}

HOSTRPC_CALLED inline Outcome call_with_buffers(Call call) {
  return take_steps<CallWithBuffers>(call);
}

// Apart, so that other calls do not pay for its registers and stack.
template <typename Requests>
HOSTRPC_CALLED Outcome call_with_structures(Call call) {
  return take_steps<BufferSteps<Requests>>(call);
}

}  // namespace hostrpc::device
