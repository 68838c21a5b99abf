// A call that each lane makes for itself, and waits for.
#pragma once

#include <hostrpc/device/buffers.h>
#include <hostrpc/device/exchange.h>
#include <hostrpc/device/requests.h>

namespace hostrpc::device {

HOSTRPC_INLINED inline uint32_t poll_delay(const Route &route) {
  return gpu::load_relaxed(&route.state->poll_delay);
}

HOSTRPC_INLINED inline Outcome await_result(const Route &route, Exchange &exchange,
                                            const Ticket &ticket, uint32_t delay,
                                            const Call &call) {
  const wire::Reply reply = exchange.await_reply(route, ticket, delay);
  const Outcome outcome{reply.value, call.carries_errno ? exchange.errno_of(reply) : 0};
  exchange.finish(route);
  return outcome;
}

// A lone lane asks for its mailbox and its ticket together, which saves a trip to device memory.
// If it gets no mailbox it fills the ticket with a cancelled message, and returns false. For a
// group that would be too many words, as a full GPU has far more warps than mailboxes.
HOSTRPC_INLINED inline bool try_call_alone(const Route &route, const Call &call, Outcome &outcome) {
  const uint32_t delay = poll_delay(route);
  const Attempt<wire::kMailboxes> attempt(&route.state->mailboxes);
  Message message(route, LaneGroup::alone(), wire::words_for(call.num_args));
  Exchange exchange(LaneGroup::alone(), call.call_no);
  exchange.open_with(attempt.lease());
  wire::Header header = exchange.header(false);
  header.cancelled = !attempt.has_won();
  const Ticket ticket = message.send(header.pack(), call.values, call.num_args);
  if (header.cancelled) [[unlikely]] {
    attempt.withdraw();
    return false;
  }
  outcome = await_result(route, exchange, ticket, delay, call);
  return true;
}

HOSTRPC_INLINED inline Outcome call_with_values(const Call &call) {
  const Route route = Route::load();
  require_binding();
  const gpu::LaneMask lanes = gpu::converged_lanes();
  if (Outcome outcome{}; LaneGroup::is_one_lane(lanes) && try_call_alone(route, call, outcome))
    return outcome;
  const LaneGroup group = form_group(call.call_no, call.num_args, lanes);
  Exchange exchange(group, call.call_no);
  exchange.open(route);
  const uint32_t delay = poll_delay(route);
  Message message(route, group, wire::words_for(call.num_args));
  const Ticket ticket = message.send(exchange.header(false).pack(), call.values, call.num_args);
  return await_result(route, exchange, ticket, delay, call);
}

// The steps of a call with buffers. Each transfer that one returns is to be performed at once.
//
// A callee's registers come on top of its callers', so what is needed after a copy waits in memory.
template <typename Requests>
class BufferSteps {
 public:
  HOSTRPC_INLINED BufferSteps(const Call &call, const LaneGroup &group)
      : call_(call), exchange_(group, call.call_no) {}

  // Takes a mailbox, and chooses the bytes that go ahead. The message carries them if every lane
  // has few.
  HOSTRPC_CALLED void open(bool is_bulk = false) {
    const LaneGroup &group = exchange_.group();
    require_binding();
    is_bulk ? exchange_.open_bulk(Route::load()) : exchange_.open(Route::load());
    name_caller(call_);
    uint32_t room = is_bulk ? wire::kBulkStagingBytes : wire::staging_share(group.size());
    next_staged_ = reinterpret_cast<uint64_t>(exchange_.staging()) + size_t{room} * group.rank();
    shares_memory_ = call_.num_buffers != 0 && !call_.is_self_contained;
    uint32_t values = 0;
#pragma unroll 1
    for (uint32_t i = 0; i < call_.num_buffers; ++i) {
      const Buffer &buffer = call_.buffers[i];
      if (!buffer.is(HOSTRPC_ARG_TO_HOST)) output_ = {buffer.address, buffer.stated_size()};
      const Ahead ahead = plan_ahead(buffer, call_.location(i), room);
      room -= wire::staged_span(ahead.from, ahead.size);
      values += wire::values_for_bytes(ahead.from, ahead.size);
      shares_memory_ |= ahead.may_be_used_in_place;
    }
    const uint32_t words = group.greatest(least(wire::byte_words_for(values), kStaged));
    byte_words_ = fits_ring(group, call_, words) ? words : kStaged;
  }

  HOSTRPC_INLINED Transfer send_ahead(uint32_t buffer) {
    const Ahead bytes = planned_bytes(call_, buffer);
    const Transfer transfer{next_staged_, bytes.from, byte_words_ == kStaged ? bytes.size : 0};
    next_staged_ += wire::staged_span(bytes.from, bytes.size);
    return transfer;
  }

  // Each lane fences for itself and then writes ring words of its own, so no lane depends on
  // another's fence. The same pair covers pinned and managed memory that the host uses in place.
  // An answer also confirms every lane's patches, so its ticket comes after them all.
  HOSTRPC_CALLED Transfer ask_host(bool resumes) {
    if (resumes) exchange_.group().sync();
    const bool carries = !resumes && byte_words_ != kStaged;
    if (shares_memory_ || !carries) release_to_host();
    round_trip(resumes, carries ? byte_words_ : 0);
    if (shares_memory_ || reply_.needs_staging()) acquire_from_host();
    Requests::answer(call_, exchange_, reply_);
    if (reply_.has_output()) {
      return {next_staged_, output_.address, reply_.needs_staging() ? reply_.count : 0,
              Transfer::Kind::kUnstage};
    }
    const Transfer transfer = transfer_for(reply_, exchange_.staging());
    if (!reply_.returns()) call_.values[0] = transfer.bytes_staged();
    return transfer;
  }

  HOSTRPC_INLINED bool has_returned() const { return reply_.returns(); }
  HOSTRPC_INLINED Outcome outcome() const { return {reply_.value, exchange_.errno_of(reply_)}; }

  // The bytes have been read, and stored, before the staging area passes to its next owner.
  HOSTRPC_CALLED void finish() {
    if (reply_.confirms) exchange_.confirm();
    exchange_.finish(Route::load());
  }

 private:
  static constexpr uint32_t kStaged = wire::kMostCarriedWords + 2;

  HOSTRPC_INLINED void round_trip(bool resumes, uint32_t byte_words) {
    wire::Header header = exchange_.header(resumes);
    header.byte_words = byte_words;
    const uint32_t delay = poll_delay(Route::load());
    const Ticket ticket =
        send_message(call_, resumes ? 1 : call_.num_values(), exchange_.group(), header.pack());
    reply_ = exchange_.await_reply(Route::load(), ticket, delay, output_);
  }

  const Call &call_;
  Exchange exchange_;
  uint64_t next_staged_ = 0;  // In the lane's share. The output follows what went ahead.
  Output output_;
  uint32_t byte_words_ = 0;  // Or kStaged.
  bool shares_memory_ = false;
  wire::Reply reply_;
};

// Calls with structures have a copy of their own, so that others do not pay for its stack.
template <typename Requests = NoRequests>
HOSTRPC_CALLED Outcome call_with_buffers(const Call &call) {
  BufferSteps<Requests> steps(call, form_group(call.call_no, call.num_values()));
  steps.open();
#pragma unroll 1
  for (uint32_t i = 0; i < call.num_buffers; ++i) steps.send_ahead(i).perform();
  for (bool resumes = false; !resumes || !steps.has_returned(); resumes = true)
    steps.ask_host(resumes).perform();
  const Outcome outcome = steps.outcome();
  steps.finish();
  return outcome;
}

}  // namespace hostrpc::device
