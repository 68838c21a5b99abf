// The methods of OutputBuffer.
#include <algorithm>
#include <cstring>

#include "host-rt/call/bounce_buffer.h"

namespace hostrpc {
namespace {

constexpr uint8_t kNoTerminator = 0xFF;
// Arbitrary, so that no data looks like it.
constexpr uint64_t kUnwritten = 0x7FF4'C96B'1ED2'835A;

uint8_t unwritten_byte(uint64_t address) { return kUnwritten >> 8 * (address % sizeof kUnwritten); }

bool is_zero(const uint8_t *bytes, uint64_t size) {
  return std::all_of(bytes, bytes + size, [](uint8_t byte) { return byte == 0; });
}

}  // namespace

// A line can hold zero bytes of its own, so its end is the last zero among bytes that were none.
// With no stated size the room may be gigabytes, and only its start is marked.
void OutputBuffer::expect_text(bool has_stated_size) {
  constexpr uint64_t kMarkedStart = 16 << 10;
  marked_ = has_stated_size || device().size() <= kMostMarkedBytes ? device().size() : kMarkedStart;
  std::memset(at(device().begin), kNoTerminator, marked_);
}

uint64_t OutputBuffer::text_written(uint64_t char_size) const {
  const uint8_t *text = at(device().begin);
  // Past the mark the memory was zero, and the text goes on until a page of it still is.
  constexpr uint64_t kPage = 4096;
  const uint64_t room = device().size();
  uint64_t end = marked_;
  while (end < room && !is_zero(text + end, std::min(kPage, room - end)))
    end = std::min(end + kPage, room);
  end -= end % char_size;
  const auto is_character = [&](uint64_t offset) {
    return text[offset] != kNoTerminator && !is_zero(text + offset, char_size);
  };
  // Then its terminator is the first zero past the mark. Its last character may look like the mark.
  const bool ends_at_mark = end < room && !is_zero(text + end - char_size, char_size) &&
                            (is_character(end - char_size) || is_character(end - 2 * char_size));
  if (end > marked_ || ends_at_mark) {
    while (end > marked_ && is_zero(text + end - char_size, char_size)) end -= char_size;
    return std::min(end + char_size, room);
  }
  if (char_size == 1) {
    const auto *last = static_cast<const uint8_t *>(memrchr(text, 0, end));
    return last != nullptr ? last + 1 - text : 0;
  }
  while (end != 0 && !is_zero(text + end - char_size, char_size)) end -= char_size;
  return end;
}

void OutputBuffer::expect_all() {
  for_each_word(device(), [&](uint64_t word) { std::memcpy(at(word), &kUnwritten, sizeof word); });
  for (const uint64_t edge : {device().begin, device().end - sizeof kUnwritten}) {
    for (uint64_t byte = edge; byte < edge + sizeof kUnwritten; ++byte)
      *at(byte) = unwritten_byte(byte);
  }
}

// A loop that is off by one leaves less than a word, so the ends are looked at more closely.
std::optional<uint64_t> OutputBuffer::all_written() const {
  bool any_written = false;
  bool any_left = false;
  for_each_word(device(), [&](uint64_t word) {
    (std::memcmp(at(word), &kUnwritten, sizeof word) == 0 ? any_left : any_written) = true;
  });
  for (const uint64_t edge : {device().begin, device().end - sizeof(int)}) {
    bool is_left = true;
    for (uint64_t byte = edge; byte < edge + sizeof(int); ++byte)
      is_left &= *at(byte) == unwritten_byte(byte);
    (is_left ? any_left : any_written) = true;
  }
  if (any_written && any_left) return std::nullopt;
  return any_written ? device().size() : 0;
}

void OutputBuffer::translate_stored_pointers(const ToDevice &to_device) {
  for_each_pointer_place({device().begin, end_},
                         [&](uint64_t word) { translate_word(word, to_device); });
}

wire::Patch OutputBuffer::take_patch() {
  wire::Patch patch{};
  patch.address = next_ - next_ % wire::kChunkBytes;
  std::memcpy(patch.bytes, at(patch.address), sizeof patch.bytes);
  std::ranges::fill(patch.changed, UINT16_MAX);
  const bool is_whole = next_ == patch.address && end_ - next_ >= wire::Patch::kBytes;
  for (uint32_t i = 0; !is_whole && i < wire::Patch::kChunks; ++i) {
    const uint64_t chunk = patch.address + uint64_t{i} * wire::kChunkBytes;
    const auto bytes_below = [&](uint64_t address) {
      return wire::low_bits(~uint64_t{0},
                            std::clamp(address, chunk, chunk + wire::kChunkBytes) - chunk);
    };
    patch.changed[i] = bytes_below(end_) & ~bytes_below(next_);
  }
  next_ = patch.address + wire::Patch::kBytes;
  return patch;
}

}  // namespace hostrpc
