// The device's end of the ring: tickets, tagged words, and how far the host has come.
//
// Nothing deadlocks, because the holder of a ticket waits only for the host, and the host waits
// only for the holders of earlier tickets, which are already running.
#pragma once

#include <hostrpc/device/lane_group.h>
#include <hostrpc/device/memory.h>
#include <hostrpc/wire.h>

namespace hostrpc::device {

// Whoever includes this defines these two. The second ends the kernel if the first is not set yet.
HOSTRPC_DEVICE inline const Global<wire::Binding> &binding();
HOSTRPC_DEVICE inline void require_binding();

HOSTRPC_DEVICE inline Global<wire::PinnedMemory> *pinned_memory() {
  return global_at<wire::PinnedMemory>(binding().pinned);
}

HOSTRPC_DEVICE inline Global<wire::DeviceState> *device_state() {
  return global_at<wire::DeviceState>(binding().state);
}

// Answers wire::kFailure. CUDA prints a line for each thread that fails an assertion, so all but
// the first wait to be killed. In lockstep they could hold that one still.
HOSTRPC_RARE inline void fail_kernel() {
#ifndef HOSTRPC_LOCKSTEP
  if (gpu::exchange(&device_state()->has_failed, 1U) != 0) {
    while (true) gpu::sleep_ns(kLongestSleepNs);
  }
#endif
  gpu::fail_after_exception();
}

// The binding in registers. The compiler would load it again after every store and atomic.
struct Route {
  Global<wire::PinnedMemory> *pinned;
  Global<wire::DeviceState> *state;
  uint32_t image;
  uint32_t ring_shift;
  uint32_t origin_words;

  HOSTRPC_INLINED static Route load() {
    return {pinned_memory(), device_state(), binding().image, binding().ring_shift,
            binding().origin_words};
  }

  HOSTRPC_DEVICE uint32_t capacity() const { return 1U << ring_shift; }
  HOSTRPC_DEVICE wire::Layout layout(const LaneGroup &group, uint32_t lane_words) const {
    // The origin's words are even, which the compiler must see to know where the header goes.
    return {group.size(), lane_words + (origin_words & wire::Origin::kWords)};
  }
};

// The converged lanes that are to share a message.
HOSTRPC_INLINED inline LaneGroup form_group(uint32_t call_no, uint32_t num_values,
                                            gpu::LaneMask converged = gpu::converged_lanes()) {
  return num_values <= wire::kMaxSharedValues ? LaneGroup::sharing(call_no, converged)
                                              : LaneGroup::alone();
}

// One thread at a time reads across the bus and tells the others, however many of them wait.
// It rejoins its warp before the loop's exit: in lockstep, the other lanes could otherwise go round
// for ever while it holds the flag.
HOSTRPC_RARE inline void await_consumed(uint64_t position) {
  Global<wire::DeviceState> *state = device_state();
  for (Backoff backoff(1); gpu::load_relaxed(&state->known_consumed) < position; backoff.pause()) {
    uint64_t consumed = 0;
    if (gpu::load_relaxed(&state->is_polling) == 0 && gpu::exchange(&state->is_polling, 1U) == 0) {
      consumed = gpu::load_pinned(&pinned_memory()->consumed);
      if (!wire::is_failure(consumed)) gpu::raise_to(&state->known_consumed, consumed);
      gpu::store_relaxed(&state->is_polling, 0U);
    }
    if (wire::is_failure(consumed)) [[unlikely]]
      fail_kernel();
    if (consumed >= position) return;
  }
}

// A message's place in the ring.
struct Ticket {
  uint64_t end;       // In the leader only.
  uint32_t start;     // The low half of the position, which holds both its index and its lap tag.
  uint32_t consumed;  // Likewise, as of the ticket or the last look.

  // The most words that can be ahead of the message.
  HOSTRPC_DEVICE int32_t backlog() const { return static_cast<int32_t>(start - consumed); }
};

// Takes a ticket in two steps, so that other accesses can share its trip to device memory.
class TicketRequest {
 public:
  HOSTRPC_INLINED TicketRequest(const Route &route, const LaneGroup &group, uint32_t lane_words)
      : route_(route),
        group_(group),
        length_(route.layout(group, lane_words).length()),
        consumed_(gpu::load_relaxed(&route.state->known_consumed)) {
    // ptxas spends two shuffles on merging a warp's additions to one address, even for a single
    // lane. It cannot see that this is 0 in all.
    const uint32_t zero = gpu::lane_id() & route.origin_words & 1;
    if (group.leads()) start_ = gpu::fetch_add(&route.state->next_position + zero, length_);
  }

  // Returns once the host has copied out the previous lap's words. No fence is needed: the stores
  // that follow depend on the position that was read.
  HOSTRPC_INLINED Ticket await_room() const {
    const uint64_t end = start_ + length_;
    if (group_.leads() && end > consumed_ + route_.capacity()) [[unlikely]]
      await_consumed(end - route_.capacity());
    return {end, group_.from_leader(static_cast<uint32_t>(start_)),
            static_cast<uint32_t>(consumed_)};
  }

 private:
  Route route_;
  LaneGroup group_;
  uint32_t length_;
  uint64_t consumed_;
  uint64_t start_ = 0;
};

// A group's words in the ring. Each lane must put every one of its own, in order, and then close.
class Message {
 public:
  // `header` is packed for image 0 and one lane.
  HOSTRPC_INLINED Message(const Route &route, const LaneGroup &group, uint32_t lane_words,
                          uint32_t start, uint64_t header)
      : route_(route), lanes_(group.size()) {
    const wire::Layout layout = route.layout(group, lane_words);
    next_pair_ = start + layout.first_pair() + 2 * group.rank();
    own_end_ = start + layout.length() - route.origin_words * lanes_;
    is_holding_ = layout.spare_words() != 0;
    if (!group.leads()) return;
    held_ = header | wire::Header{0, route.image, 0, lanes_, false}.pack();
    if (!is_holding_) store(start, held_, 0);
  }

  HOSTRPC_INLINED void add_value(uint64_t value) {
    encoder_.add(value, [&](uint64_t payload) __attribute__((always_inline)) { put(payload); });
  }
  HOSTRPC_INLINED void end_values() {
    encoder_.end_run([&](uint64_t payload) __attribute__((always_inline)) { put(payload); });
  }

  // Fills what is left of the lane's own words.
  HOSTRPC_INLINED void pad() {
    while (static_cast<int32_t>(own_end_ - next_pair_) > 0) put(0);
  }

  HOSTRPC_INLINED void close() {
    if (route_.origin_words != 0) [[unlikely]]
      store(next_pair_, gpu::origin().pack_first(), gpu::origin().pack_second());
  }

 private:
  HOSTRPC_INLINED void put(uint64_t payload) {
    if (is_holding_) {
      store(next_pair_, held_, payload);
      next_pair_ += 2 * lanes_;
    }
    held_ = payload;
    is_holding_ = !is_holding_;
  }

  HOSTRPC_INLINED void store(uint32_t position, uint64_t first, uint64_t second) const {
    const uint64_t tag = wire::lap_tag(position, route_.ring_shift);
    Global<uint64_t> *pair = &route_.pinned->ring[position & (route_.capacity() - 1)];
    // A group's halves would each be a partial write of many lines, which is worse than a wait.
    if (gpu::kOverlapsVolatileAccesses || lanes_ > 1)
      return gpu::publish_chunk(pair, Chunk{tag | first, tag | second});
    gpu::store_pinned(pair, tag | first);
    gpu::store_pinned(pair + 1, tag | second);
  }

  Route route_;
  uint32_t lanes_;
  uint32_t next_pair_ = 0;
  uint32_t own_end_ = 0;
  wire::ValueEncoder encoder_;
  uint64_t held_ = 0;  // A pair's first word, until its second is known.
  bool is_holding_ = false;
};

HOSTRPC_INLINED inline void put_values(const Route &route, const LaneGroup &group, uint32_t start,
                                       uint64_t header, const uint64_t *values, uint32_t count) {
  Message message(route, group, wire::words_for(count), start, header);
#ifdef __CUDACC__  // There the count is no constant, and an unrolled loop takes more registers.
#pragma unroll 1
#endif
  for (uint32_t i = 0; i < count; ++i) message.add_value(values[i]);
  message.end_values();
  message.close();
}

// Sends a message that has only values.
HOSTRPC_INLINED inline Ticket send_message(const Route &route, const LaneGroup &group,
                                           uint64_t header, const uint64_t *values,
                                           uint32_t count) {
  const Ticket ticket = TicketRequest(route, group, wire::words_for(count)).await_room();
  put_values(route, group, ticket.start, header, values, count);
  return ticket;
}

}  // namespace hostrpc::device
