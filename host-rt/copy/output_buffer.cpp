// The methods of OutputBuffer.
#include <algorithm>
#include <cstring>

#include "host-rt/copy/bounce_buffer.h"

namespace hostrpc {
namespace {

constexpr uint8_t kNoTerminator = 0xFF;

bool is_zero(const uint8_t *bytes, uint64_t size) {
  return std::all_of(bytes, bytes + size, [](uint8_t byte) { return byte == 0; });
}

}  // namespace

// A line can hold zero bytes of its own, so its end is the last zero among bytes that were none.
// With no stated size the room may be gigabytes, and only its start is marked.
void OutputBuffer::expect_text(bool has_stated_size) {
  constexpr uint64_t kMarkedStart = 16 << 10;
  const Range &device = buffer_.device;
  marked_ = has_stated_size || device.size() <= kMostMarkedBytes ? device.size() : kMarkedStart;
  std::memset(buffer_.at(device.begin), kNoTerminator, marked_);
}

uint64_t OutputBuffer::text_written(uint64_t char_size) const {
  const uint8_t *text = buffer_.at(buffer_.device.begin);
  // Past the mark the memory was zero, and the text goes on until a page of it still is.
  const uint64_t room = buffer_.device.size();
  uint64_t end = marked_;
  while (end < room && !is_zero(text + end, std::min(kPageBytes, room - end)))
    end = std::min(end + kPageBytes, room);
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

void OutputBuffer::translate_stored_pointers(const ToDevice &to_device) const {
  for_each_pointer_place(written(),
                         [&](uint64_t word) { to_device.rewrite(buffer_.to_host(word)); });
}

void OutputBuffer::leave_guarded_pages() {
  if (buffer_.gap == 0) return;
  BounceBuffer moved(written());
  std::memcpy(moved.at(next_), buffer_.at(next_), written().size());
  buffer_ = std::move(moved);
}

wire::Patch OutputBuffer::take_patch() {
  wire::Patch patch{};
  patch.address = next_ - next_ % wire::kChunkBytes;
  std::memcpy(patch.bytes + (next_ - patch.address), buffer_.at(next_),
              std::min(end_, patch.address + wire::Patch::kBytes) - next_);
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
