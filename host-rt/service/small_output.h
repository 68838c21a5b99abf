// Moves what a last reply has staged into wire::OutputCells, if it fits.
#pragma once

#include <hostrpc/wire.h>

#include <array>
#include <bit>
#include <cstring>
#include <span>
#include <utility>

namespace hostrpc {

class SmallOutput {
 public:
  SmallOutput(const wire::Reply &reply, std::span<const uint8_t> staging, uint32_t room,
              uint64_t tag)
      : reply_(reply) {
    const uint8_t *staged = &staging[reply.offset];
    if (reply.step == wire::Step::kReturnBytes) {
      take_bytes(staged, room, tag);
    } else {
      take_patches({reinterpret_cast<const wire::Patch *>(staged), reply.count}, room, tag);
    }
  }

  // If the output does not fit, there are no cells and the reply is unchanged.
  std::span<const wire::ReplyCell> cells() const { return {cells_.data(), count_}; }
  const wire::Reply &reply() const { return reply_; }

 private:
  using Cells = wire::OutputCells;

  void take_bytes(const uint8_t *staged, uint32_t room, uint64_t tag) {
    const uint32_t needed = Cells::needed(reply_.offset, reply_.count);
    if (needed > room) return;
    // The staging area's other bytes in the first and last word go unused.
    const size_t size = Cells::words_in(reply_.offset, reply_.count);
    std::array<uint32_t, size_t{Cells::kMost} * Cells::kWords + 1> words{};
    std::memcpy(&words[1], staged - reply_.offset % 4, 4 * size);
    words[0] = std::exchange(words[1], words[size]);
    for (; count_ < needed; ++count_)
      cells_[count_] = Cells::pack(&words[count_ * Cells::kWords], tag);
    reply_.step = wire::Step::kReturnCells;
  }

  void take_patches(std::span<const wire::Patch> patches, uint32_t room, uint64_t tag) {
    uint32_t count = 0;
    for (const wire::Patch &patch : patches) {
      for (size_t chunk = 0; chunk < wire::Patch::kChunks; ++chunk) {
        for (uint32_t left = patch.changed[chunk]; left != 0;) {
          if (count == room) return;
          const size_t first = std::countr_zero(left) / 4 * size_t{4};
          const size_t at = chunk * wire::kChunkBytes + first;
          wire::ChangedWord word{patch.address + at, left >> first & 0xF, 0};
          std::memcpy(&word.bytes, patch.bytes + at, sizeof word.bytes);
          cells_[count++] = word.pack(tag);
          left &= ~(0xFU << first);
        }
      }
    }
    count_ = count;
    reply_.step = wire::Step::kReturnCells;
    reply_.count = wire::Reply::kChangedWords + count;
  }

  wire::Reply reply_;
  std::array<wire::ReplyCell, Cells::kMost> cells_;
  size_t count_ = 0;
};

}  // namespace hostrpc
