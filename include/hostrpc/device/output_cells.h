// A small output that comes with its reply, so that it costs no further trip and no fence.
#pragma once

#include <hostrpc/device/memory.h>
#include <hostrpc/wire.h>

namespace hostrpc::device {

// Where wire::Step::kReturnBytes and kReturnCells copy to.
struct Output {
  uint64_t address = 0;
  uint32_t most_bytes = 0;
};

HOSTRPC_INLINED inline wire::ReplyCell load_cell(const Global<wire::ReplyCell> *from) {
  const Chunk words = load_chunk(from);
  return {words[0], words[1]};
}

// Likewise, but never makes the next load wait.
HOSTRPC_INLINED inline wire::ReplyCell request_cell(const Global<wire::ReplyCell> *from) {
  if (gpu::kOverlapsVolatileAccesses) return load_cell(from);
  return {gpu::load_pinned(&from->low), gpu::load_pinned(&from->high)};
}

// Stores the bytes of the output's first and last word, which may be partly outside it.
HOSTRPC_INLINED inline void store_ends(wire::ReplyCell cell, uint64_t address, uint32_t size) {
  const uint64_t end = address + size;
#pragma unroll 1
  for (uint64_t at = address; at < end; ++at) {
    const bool is_first = at / 4 == address / 4;
    if (!is_first && at < (end - 1) / 4 * 4) at = (end - 1) / 4 * 4;
    *generic_at<uint8_t>(at) = wire::OutputCells::word(cell, is_first ? 0 : 1) >> 8 * (at % 4);
  }
}

// Returns the lane's reply cell. If that has the tag, any output that came in cells is stored.
HOSTRPC_CALLED inline wire::ReplyCell poll_with_output(const Global<wire::ReplyCell> *cells,
                                                       uint32_t lanes, uint32_t rank, uint64_t tag,
                                                       Output output) {
  using wire::OutputCells;
  using Word = uint32_t __attribute__((may_alias));
  constexpr uint32_t kBatch = gpu::kLoadsInFlight * 3 / 2 - 1;
  const Global<wire::ReplyCell> *own = cells + OutputCells::first(lanes, rank);
  uint32_t wanted =
      least(OutputCells::needed(output.address, least(output.most_bytes, wire::kStagingBytes)),
            OutputCells::of_each(lanes));
  for (uint32_t done = 0;;) {
    // All the loads come before the first use, so they cross the bus together.
    const wire::ReplyCell cell = request_cell(cells + rank);
    wire::ReplyCell batch[kBatch];
#pragma unroll
    for (uint32_t i = 0; i < kBatch; ++i)
      batch[i] = done + i < wanted ? request_cell(own + done + i) : wire::ReplyCell{};
    const wire::Reply reply = wire::Reply::unpack(cell);
    if (!wire::has_reply_tag(cell, tag) || reply.step != wire::Step::kReturnCells) return cell;

    wanted = OutputCells::needed(output.address, reply.count);
    bool is_fresh = true;
#pragma unroll
    for (uint32_t i = 0; i < kBatch; ++i)
      is_fresh &= done + i >= wanted || wire::has_reply_tag(batch[i], tag);
    if (!is_fresh) continue;
    const uint32_t first = done * OutputCells::kWords;
    const uint32_t end = OutputCells::words_in(output.address, reply.count);
    Word *to = generic_at<Word>(output.address / 4 * 4 - 4) + first;
#pragma unroll
    for (uint32_t i = 0; i < kBatch * OutputCells::kWords; ++i) {
      if (first + i < end && (i >= 2 || done != 0))
        to[i] = OutputCells::word(batch[i / OutputCells::kWords], i % OutputCells::kWords);
    }
    if (done == 0) store_ends(batch[0], output.address, reply.count);
    done += kBatch;
    if (done >= wanted) return cell;
  }
}

}  // namespace hostrpc::device
