// The methods of FetchedBuffer.
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "host-rt/call/bounce_buffer.h"

namespace hostrpc {
namespace {

// Returns a bit for each of eight bytes.
uint64_t differing_bytes(const uint8_t *left, const uint8_t *right) {
  constexpr uint64_t kLowSeven = 0x7F7F'7F7F'7F7F'7F7F;
  constexpr uint64_t kGatherTopBits = 0x0002'0408'1020'4081;
  uint64_t words[2];
  std::memcpy(&words[0], left, sizeof(uint64_t));
  std::memcpy(&words[1], right, sizeof(uint64_t));
  const uint64_t differences = words[0] ^ words[1];
  const uint64_t top_bits = (((differences & kLowSeven) + kLowSeven) | differences) & ~kLowSeven;
  return top_bits * kGatherTopBits >> 56;
}

// In memory that will all be written, one fault then does for 512. An output may use little of its
// room, and is better off without.
void prefer_huge_pages(Range range) {
  constexpr uint64_t kHugePage = 2 << 20;
  const uint64_t begin = (range.begin + kHugePage - 1) / kHugePage * kHugePage;
  const uint64_t end = range.end / kHugePage * kHugePage;
  if (begin < end) madvise(reinterpret_cast<void *>(begin), end - begin, MADV_HUGEPAGE);
}

}  // namespace

FetchedBuffer::FetchedBuffer(Range device)
    : BounceBuffer(device), next_patch_(device.begin - device.begin % wire::kChunkBytes) {
  prefer_huge_pages(host());
}

void FetchedBuffer::append(std::span<const uint8_t> bytes) {
  const uint64_t size = std::min<uint64_t>(bytes.size(), unfilled().size());
  std::copy_n(bytes.data(), size, at(unfilled().begin));
  filled_ += size;
}

void FetchedBuffer::snapshot() {
  if (original_) return;
  const uint64_t size = device().size() + 2 * kMargin;
  original_ = take_bytes(size);
  const auto begin = reinterpret_cast<uint64_t>(original_.get());
  prefer_huge_pages({begin, begin + size});
  std::memcpy(original_.get(), at(device().begin) - kMargin, size);
}

bool FetchedBuffer::changed(Range part) const {
  return original_ && std::memcmp(at(part.begin), original(part.begin), part.size()) != 0;
}

void FetchedBuffer::translate_stored_pointers(Range part, const ToDevice &to_device) {
  if (!original_) return;
  for_each_pointer_place(part, [&](uint64_t word) {
    if (std::memcmp(at(word), original(word), sizeof word) != 0) translate_word(word, to_device);
  });
}

bool FetchedBuffer::has_changes() {
  if (!original_) return false;
  while (next_patch_ < device().end &&
         std::memcmp(at(next_patch_), original(next_patch_), wire::Patch::kBytes) == 0) {
    next_patch_ += wire::Patch::kBytes;
  }
  return next_patch_ < device().end;
}

wire::Patch FetchedBuffer::take_patch() {
  wire::Patch patch{};
  patch.address = next_patch_;
  std::memcpy(patch.bytes, at(next_patch_), sizeof patch.bytes);
  const uint8_t *before = original(next_patch_);
  for (size_t i = 0; i < wire::Patch::kChunks; ++i) {
    const size_t offset = i * wire::kChunkBytes;
    patch.changed[i] = differing_bytes(patch.bytes + offset, before + offset) |
                       differing_bytes(patch.bytes + offset + 8, before + offset + 8) << 8;
  }
  next_patch_ += wire::Patch::kBytes;
  return patch;
}

}  // namespace hostrpc
