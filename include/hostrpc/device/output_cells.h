// A small output that comes with its reply, so that it costs no further trip and no fence.
#pragma once

#include <hostrpc/device/buffers.h>
#include <hostrpc/wire.h>

namespace hostrpc::device {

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

// The cells of one trip.
struct CellBatch {
  static constexpr uint32_t kCells = gpu::kLoadsInFlight == 8 ? wire::OutputCells::kMost : 3;

  wire::ReplyCell cells[kCells];

  // All the loads come before the first use, so they cross the bus together.
  HOSTRPC_INLINED void request(const Global<wire::ReplyCell> *from, uint32_t count) {
#pragma unroll
    for (uint32_t i = 0; i < kCells; ++i)
      cells[i] = i < count ? request_cell(from + i) : wire::ReplyCell{};
  }

  HOSTRPC_INLINED bool has_tag(uint32_t count, uint64_t tag) const {
    bool is_fresh = true;
#pragma unroll
    for (uint32_t i = 0; i < kCells; ++i)
      is_fresh &= i >= count || wire::has_reply_tag(cells[i], tag);
    return is_fresh;
  }

  // Stores what the output's cells from `first` on hold of its `size` bytes.
  HOSTRPC_INLINED void store(uint32_t first, uint64_t address, uint32_t size) const {
    using wire::OutputCells;
    using Word = uint32_t __attribute__((may_alias));
    const uint32_t words = OutputCells::words_in(address, size) - first * OutputCells::kWords;
    Word *to = generic_at<Word>(address / 4 * 4 - 4) + size_t{first} * OutputCells::kWords;
#pragma unroll
    for (uint32_t i = 0; i < kCells * OutputCells::kWords; ++i) {
      if (i < words && (i >= 2 || first != 0))
        to[i] = OutputCells::word(cells[i / OutputCells::kWords], i % OutputCells::kWords);
    }
    if (first == 0) store_ends(cells[0], address, size);
  }

  HOSTRPC_INLINED void store_changed_words(uint32_t count) const {
#pragma unroll 1
    for (uint32_t byte = 0; byte < 4; ++byte) {
#pragma unroll
      for (uint32_t i = 0; i < kCells; ++i) {
        const auto word = wire::ChangedWord::unpack(cells[i]);
        if (i < count && (word.changed >> byte & 1) != 0)
          *generic_at<uint8_t>(word.address + byte) = word.bytes >> 8 * byte;
      }
    }
  }
};

// How many cells a buffer will probably come back in. A large one is unlikely to, and a poll that
// read them for nothing would take the bus from other calls.
HOSTRPC_INLINED inline uint32_t likely_cells(const Buffer &buffer, const Ahead &ahead) {
  constexpr uint32_t kMostBytes = 128;
  if (buffer.is(HOSTRPC_ARG_TO_HOST))
    return ahead.size != 0 && ahead.size <= kMostBytes
               ? wire::OutputCells::words_in(ahead.from, ahead.size)
               : 0;
  return buffer.stated_size() <= kMostBytes
             ? wire::OutputCells::needed(buffer.address, buffer.stated_size())
             : 0;
}

}  // namespace hostrpc::device
