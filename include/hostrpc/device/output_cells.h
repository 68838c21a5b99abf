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

// Stores what the cell with that index holds of the `size` bytes at `address`.
HOSTRPC_INLINED inline void store_cell(wire::ReplyCell cell, uint32_t index, uint64_t address,
                                       uint32_t size) {
  using Word = uint32_t __attribute__((may_alias));
#pragma unroll
  for (uint32_t i = 0; i < wire::OutputCells::kWords; ++i) {
    const uint32_t word = wire::OutputCells::word(cell, i);
    const auto at = static_cast<int32_t>(index * wire::OutputCells::kBytes + 4 * i - address % 4);
    if (at >= 0 && at + 4U <= size) {
      *generic_at<Word>(address + at) = word;
      continue;
    }
#pragma unroll 1
    for (int32_t byte = at < 0 ? 0 : at; byte < least<int32_t>(at + 4, size); ++byte)
      *generic_at<uint8_t>(address + byte) = word >> 8 * (byte - at);
  }
}

// Returns the lane's reply cell. If that has the tag, any output that came in cells is stored.
HOSTRPC_CALLED inline wire::ReplyCell poll_with_output(const Global<wire::ReplyCell> *cells,
                                                       uint32_t lanes, uint32_t rank, uint64_t tag,
                                                       Output output) {
  using wire::OutputCells;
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
    if (!wire::has_reply_tag(cell, tag)) return cell;
    const wire::Reply reply = wire::Reply::unpack(cell);
    wanted = reply.step == wire::Step::kReturnCells
                 ? OutputCells::needed(output.address, reply.count)
                 : 0;
#pragma unroll 1
    for (uint32_t i = 0; i < kBatch && done < wanted && wire::has_reply_tag(batch[i], tag); ++i)
      store_cell(batch[i], done++, output.address, reply.count);
    if (done == wanted) return cell;
  }
}

}  // namespace hostrpc::device
