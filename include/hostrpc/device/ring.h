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
HOSTRPC_CALLED inline void await_consumed(uint64_t position) {
  Global<wire::DeviceState> *state = device_state();
  for (Backoff backoff(1); gpu::load_relaxed(&state->known_consumed) < position; backoff.pause()) {
    uint64_t consumed = 0;
    if (gpu::load_relaxed(&state->is_polling) == 0 && gpu::exchange(&state->is_polling, 1U) == 0) {
      consumed = gpu::load_pinned(&pinned_memory()->consumed);
      gpu::raise_to(&state->known_consumed, consumed);
      gpu::store_relaxed(&state->is_polling, 0U);
    }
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

// A group's words in the ring. Each lane must put every one of its own, in order, and then close.
class Message {
 public:
  // Takes a ticket, and does not wait for it to arrive.
  HOSTRPC_INLINED Message(const Route &route, const LaneGroup &group, uint32_t lane_words)
      : route_(route),
        group_(group),
        layout_(route.layout(group, lane_words)),
        consumed_(gpu::load_relaxed(&route.state->known_consumed)) {
    // ptxas spends two shuffles on merging a warp's additions to one address, even for a single
    // lane. It cannot see that this is 0 in all.
    const uint32_t zero = gpu::lane_id() & route.origin_words & 1;
    if (group.leads())
      position_ = gpu::fetch_add(&route.state->next_position + zero, layout_.length());
  }

  // Waits until the host has copied out the previous lap's words. No fence is needed: the stores
  // that follow depend on the position that was read. `header` is packed for image 0 and one lane.
  HOSTRPC_INLINED void open(uint64_t header) {
    if (group_.leads() && end() > consumed_ + route_.capacity()) [[unlikely]]
      await_consumed(end() - route_.capacity());
    start_ = group_.from_leader(static_cast<uint32_t>(position_));
    next_pair_ = start_ + layout_.first_pair() + 2 * group_.rank();
    is_holding_ = layout_.spare_words() != 0;
    if (!group_.leads()) return;
    held_ = header | wire::Header{0, route_.image, 0, group_.size(), false}.pack();
    if (!is_holding_) store(start_, held_, 0);
  }

  HOSTRPC_INLINED void put(uint64_t payload) {
    if (is_holding_) put_pair(held_, payload);
    held_ = payload;
    is_holding_ = !is_holding_;
  }

  // All the steps, for a message that has only values.
  HOSTRPC_INLINED Ticket send(uint64_t header, const uint64_t *values, uint32_t count) {
    open(header);
    const auto put_word = [&](uint64_t payload) __attribute__((always_inline)) { put(payload); };
    wire::ValueEncoder encoder;
    for (uint32_t i = 0; i < count; ++i) encoder.add(values[i], put_word);
    encoder.end_run(put_word);
    return close();
  }

  // Fills what is left of the lane's own words.
  HOSTRPC_INLINED void pad() {
    const uint32_t own_end = layout_.length() - route_.origin_words * group_.size();
    while (next_pair_ - start_ < own_end) put(0);
  }

  HOSTRPC_INLINED Ticket close() {
    if (route_.origin_words != 0) [[unlikely]]
      put_pair(gpu::origin().pack_first(), gpu::origin().pack_second());
    return {end(), start_, static_cast<uint32_t>(consumed_)};
  }

 private:
  HOSTRPC_DEVICE uint64_t end() const { return position_ + layout_.length(); }

  HOSTRPC_INLINED void put_pair(uint64_t first, uint64_t second) {
    store(next_pair_, first, second);
    next_pair_ += 2 * group_.size();
  }

  HOSTRPC_INLINED void store(uint32_t position, uint64_t first, uint64_t second) const {
    const uint64_t tag = wire::lap_tag(position, route_.ring_shift);
    Global<uint64_t> *pair = &route_.pinned->ring[position & (route_.capacity() - 1)];
    // A group's halves would each be a partial write of many lines, which is worse than a wait.
    if (gpu::kOverlapsVolatileAccesses || group_.size() > 1)
      return gpu::publish_chunk(pair, Chunk{tag | first, tag | second});
    gpu::store_pinned(pair, tag | first);
    gpu::store_pinned(pair + 1, tag | second);
  }

  Route route_;
  LaneGroup group_;
  wire::Layout layout_;
  uint64_t consumed_;
  uint64_t position_ = 0;
  uint32_t start_ = 0;
  uint32_t next_pair_ = 0;
  uint64_t held_ = 0;  // A pair's first word, until its second is known.
  bool is_holding_ = false;
};

}  // namespace hostrpc::device
