// A call that waits, and has only values.
#pragma once

#include <hostrpc/device/buffers.h>
#include <hostrpc/device/exchange.h>
#include <hostrpc/device/output_cells.h>

namespace hostrpc::device {

HOSTRPC_INLINED inline Outcome await_result(const Route &route, Exchange &exchange, Ticket ticket,
                                            uint32_t delay, const Call &call) {
  const Global<wire::ReplyCell> *own = exchange.cells(route) + exchange.group().rank();
  gpu::wait_cycles(delay);
  wire::ReplyCell cell{};
  for (PollPace pace; !wire::has_reply_tag(cell = load_cell(own), exchange.next_tag());) {
    if (wire::is_failure(cell.low)) [[unlikely]]
      fail_kernel();
    pace.pause(route.state, ticket);
  }
  exchange.accept(route, ticket);
  const wire::Reply reply = wire::Reply::unpack(cell);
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
  const TicketRequest request(route, LaneGroup::alone(), wire::words_for(call.num_args));
  Exchange exchange(LaneGroup::alone(), call.call_no);
  exchange.open_with(attempt.lease());
  wire::Header header = exchange.header(false);
  header.cancelled = !attempt.has_won();
  const Ticket ticket = request.await_room();
  put_values(route, LaneGroup::alone(), ticket.start, header.pack(), call.values, call.num_args);
  if (header.cancelled) [[unlikely]] {
    attempt.withdraw();
    return false;
  }
  outcome = await_result(route, exchange, ticket, delay, call);
  return true;
}

HOSTRPC_INLINED inline Outcome call_in_group(const Route &route, const Call &call,
                                             gpu::LaneMask lanes) {
  const LaneGroup group = form_group(call.call_no, call.num_args, lanes);
  Exchange exchange(group, call.call_no);
  exchange.open(route);
  const uint32_t delay = poll_delay(route);
  const Ticket ticket =
      send_message(route, group, exchange.header(false).pack(), call.values, call.num_args);
  return await_result(route, exchange, ticket, delay, call);
}

HOSTRPC_INLINED inline Outcome call_with_values(const Call &call) {
  const Route route = Route::load();
  require_binding();
  const gpu::LaneMask lanes = gpu::converged_lanes();
  if (Outcome outcome{}; LaneGroup::is_one_lane(lanes) && try_call_alone(route, call, outcome))
    return outcome;
  return call_in_group(route, call, lanes);
}

}  // namespace hostrpc::device
