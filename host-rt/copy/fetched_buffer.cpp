// The methods of FetchedBuffer.
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "host-rt/copy/bounce_buffer.h"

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
  const KeptErrno kept;
  if (begin < end) madvise(reinterpret_cast<void *>(begin), end - begin, MADV_HUGEPAGE);
}

}  // namespace

FetchedBuffer::FetchedBuffer(Range device, const Placement &placement)
    : fetched_(device, placement) {
  prefer_huge_pages(fetched_.host);
}

void FetchedBuffer::append(std::span<const uint8_t> bytes) {
  const uint64_t size = std::min<uint64_t>(bytes.size(), unfilled().size());
  std::copy_n(bytes.data(), size, fetched_.at(unfilled().begin));
  filled_ += size;
}

void FetchedBuffer::lend_in(const View &whole) {
  const View &lent = lent_.emplace(whole.part(device()));
  prefer_huge_pages(lent.host);
  std::memcpy(lent.at(device().begin), bytes(), device().size());
}

bool FetchedBuffer::changed(Range part) const {
  return lent_ && std::memcmp(lent_->at(part.begin), fetched_.at(part.begin), part.size()) != 0;
}

void FetchedBuffer::translate_stored_pointers(Range part, const ToDevice &to_device) const {
  const View &lent = view();
  for_each_pointer_place(part, [&](uint64_t word) {
    if (std::memcmp(lent.at(word), fetched_.at(word), sizeof word) != 0)
      to_device.rewrite(lent.to_host(word));
  });
}

Patches FetchedBuffer::changes() const {
  Patches patches;
  if (!changed(device())) return patches;
  for (uint64_t address = device().begin - device().begin % wire::Patch::kBytes;
       address < device().end; address += wire::Patch::kBytes) {
    const Range part{std::max(address, device().begin),
                     std::min(address + wire::Patch::kBytes, device().end)};
    if (!changed(part)) continue;
    wire::Patch &patch = patches.emplace_back();
    patch.address = address;
    uint8_t before[wire::Patch::kBytes] = {};
    std::memcpy(patch.bytes + (part.begin - address), view().at(part.begin), part.size());
    std::memcpy(before + (part.begin - address), fetched_.at(part.begin), part.size());
    for (size_t i = 0; i < wire::Patch::kChunks; ++i) {
      const size_t offset = i * wire::kChunkBytes;
      patch.changed[i] = differing_bytes(patch.bytes + offset, before + offset) |
                         differing_bytes(patch.bytes + offset + 8, before + offset + 8) << 8;
    }
  }
  return patches;
}

}  // namespace hostrpc
