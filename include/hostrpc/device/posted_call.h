// A call that nobody waits for. All of it is in its message, so it needs no mailbox, and the host
// runs it as soon as it reaches it: tickets alone keep the order.
#pragma once

#include <hostrpc/device/buffers.h>
#include <hostrpc/device/ring.h>

namespace hostrpc::device {

HOSTRPC_INLINED inline uint64_t posted_header(const Call &call, uint32_t byte_words) {
  return wire::Header{call.call_no, 0, 0, 1, false, true, byte_words}.pack();
}

// A fault may lose the stores that are still on their way. This is PTX's membar.sys, the one fence
// that is documented to have them performed before any later access, a load included.
HOSTRPC_INLINED inline void deliver_words() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

// Returns the receipt. The host tells lanes apart by it, to keep an errno for each; a call that
// carries one has words.
HOSTRPC_INLINED inline uint32_t finish_posted(const Route &route, const Ticket &ticket,
                                              const LaneGroup &group, const Call &call) {
  if (group.leads()) gpu::raise_to(&route.state->last_posted, ticket.end);
  deliver_words();
  group.sync();  // A lane that went on might fault, and leave the others' words undelivered.
  return wire::receipt_for(ticket.start + (call.carries_errno ? group.rank() : 0));
}

HOSTRPC_INLINED inline uint32_t post_with_values(const Call &call) {
  const Route route = Route::load();
  require_binding();
  const LaneGroup group = form_group(call.call_no, call.num_args);
  const Ticket ticket =
      send_message(route, group, posted_header(call, 0), call.values, call.num_args);
  return finish_posted(route, ticket, group, call);
}

// Returns 0, having sent nothing, unless every lane can send all that the function reads. They
// decide together, so that a warp's lines stay in the order of its lanes.
[[gnu::noinline]] inline uint32_t try_post_with_buffers(const Call &call) {
  constexpr uint32_t kCannotPost = UINT32_MAX;
  require_binding();
  const LaneGroup group = form_group(call.call_no, call.num_values());
  uint32_t bytes = 0;
  uint32_t values = 0;
  bool fits = true;
  for (uint32_t i = 0; i < call.num_buffers && fits; ++i) {
    const Ahead ahead =
        plan_ahead(call.buffers[i], call.location(i), wire::kMostPostedBytes + wire::kChunkBytes);
    bytes += ahead.size;
    values += wire::values_for_bytes(ahead.from, ahead.size);
    fits = ahead.is_all && bytes <= wire::kMostPostedBytes;
  }
  const uint32_t byte_words = group.greatest(fits ? wire::byte_words_for(values) : kCannotPost);
  if (byte_words == kCannotPost || !fits_ring(group, call, byte_words)) return 0;

  const Ticket ticket = take_ticket(group, wire::words_for(call.num_values()) + byte_words);
  put_call(call, call.num_values(), group, ticket.start, posted_header(call, byte_words));
  return finish_posted(Route::load(), ticket, group, call);
}

HOSTRPC_INLINED inline uint64_t position_of_posted(uint32_t receipt) {
  return wire::position_of(receipt, gpu::load_relaxed(&device_state()->next_position));
}

HOSTRPC_INLINED inline bool is_known_consumed(uint64_t position) {
  return gpu::load_relaxed(&device_state()->known_consumed) > position;
}

// Lanes that posted together are done together, so one of them waits for all.
HOSTRPC_INLINED inline void await_posted(uint32_t receipt) {
  const uint64_t position = position_of_posted(receipt);
  while (!is_known_consumed(position)) {
    const LaneGroup group = LaneGroup::sharing(0);
    if (group.leads()) await_consumed(position + 1);
    group.sync();
  }
}

// Returns whether the call is known to have run, which it is unless only the device can see
// `address`.
HOSTRPC_INLINED inline bool await_posted_if_host_sees(uint32_t receipt, const void *address) {
  if (address == nullptr || gpu::is_on_chip(address) ||
      bytes_in(&device_state()->device_only, reinterpret_cast<uint64_t>(address)) != 0)
    return is_known_consumed(position_of_posted(receipt));
  await_posted(receipt);
  return true;
}

HOSTRPC_INLINED inline void await_all_posted() {
  if (device_state() != nullptr) await_consumed(gpu::load_relaxed(&device_state()->last_posted));
}

}  // namespace hostrpc::device
