#include "host-rt/copy/bounce_buffer.h"

#include <algorithm>
#include <array>
#include <bit>

namespace hostrpc {
namespace {

// As a block's header, this makes glibc's free and realloc abort before they touch the heap.
constexpr uint8_t kMarginFill = 0xA3;
constexpr uint64_t kMostMarginBefore = 512;
// Arbitrary, so that no data looks like it.
constexpr uint64_t kUnwritten = 0x7FF4'C96B'1ED2'835A;
// An output's room may be far more than is written, and marking it would touch every page.
constexpr uint64_t kMostUnwrittenBytes = 1 << 20;

uint64_t natural_alignment(uint64_t number) {
  number |= kPageBytes;
  return number & -number;
}

std::array<Range, 2> margins_of(const View &view) {
  return {Range{std::max(view.open.begin, view.host.begin - kMostMarginBefore), view.host.begin},
          Range{view.host.end, view.open.end}};
}

// Every word of the first page, and then one word in each stride, which costs a large output
// little.
template <typename Visit>
void for_each_mark(uint64_t begin, uint64_t size, Visit visit) {
  constexpr uint64_t kStrideWords = 64;
  constexpr uint64_t kPageWords = kPageBytes / sizeof kUnwritten;
  const uint64_t first = (begin + sizeof kUnwritten - 1) / sizeof kUnwritten;
  const uint64_t end = (begin + std::min(size, kMostUnwrittenBytes)) / sizeof kUnwritten;
  const std::span words(reinterpret_cast<uint64_t *>(first * sizeof kUnwritten),
                        std::max(first, end) - first);
  for (uint64_t &word : words.first(std::min(words.size(), kPageWords))) visit(word);
  for (size_t index = kPageWords; index < words.size(); index += kStrideWords) visit(words[index]);
}

}  // namespace

uint64_t alignment_for(const Contract &contract, Range bytes, const std::optional<Range> &object) {
  const uint64_t of_both_ends = natural_alignment(bytes.begin | bytes.end);
  const uint64_t for_system = of_both_ends >= kSectorBytes ? of_both_ends : 1;
  if (contract.lending == Lending::kTrusted)
    return std::max<uint64_t>(for_system, wire::kChunkBytes);
  const uint64_t most = uint64_t{1} << contract.alignment_shift;
  if (most < kPageBytes || contract.extent == Extent::kObject) return std::max(for_system, most);
  // More than the object has would only hide an overrun. The floor is for a function that aligns a
  // pointer by itself.
  constexpr uint64_t kLeast = 256;
  return std::max(
      {kLeast, natural_alignment(bytes.begin), object ? natural_alignment(object->begin) : 0});
}

View View::in(const GuardedPages &pages, Range device, uint64_t alignment) {
  const uint64_t start = start_before(pages.open().end, device, alignment);
  return {device, {start, start + device.size()}, pages.open(), GuardedPages::kGapBytes};
}

uint64_t View::bytes_needed(Range device, uint64_t alignment) {
  const uint64_t size = std::max(device.size() + (-device.end & (alignment - 1)), kPageBytes);
  return size <= GuardedPages::kMostReusedBytes ? std::bit_ceil(size) : size;
}

void View::fill_margins() const {
  for (const Range margin : margins_of(*this))
    std::memset(reinterpret_cast<void *>(margin.begin), kMarginFill, margin.size());
}

bool View::margins_are_intact() const {
  return std::ranges::all_of(margins_of(*this), [](Range margin) {
    const auto *bytes = reinterpret_cast<const uint8_t *>(margin.begin);
    return margin.size() == 0 ||
           (bytes[0] == kMarginFill && std::memcmp(bytes, bytes + 1, margin.size() - 1) == 0);
  });
}

void View::mark_unwritten() const {
  for_each_mark(host.begin, host.size(), [](uint64_t &word) { word = kUnwritten; });
}

bool View::has_unwritten(uint64_t size) const {
  // In halves and with no early exit, which any x86-64 can do with vectors.
  uint32_t found = 0;
  for_each_mark(host.begin, size, [&](uint64_t word) {
    const uint64_t difference = word ^ kUnwritten;
    found |= static_cast<uint32_t>(difference | difference >> 32) == 0 ? 1 : 0;
  });
  return found != 0;
}

BounceBuffer::BounceBuffer(Range bytes, const Placement &placement) {
  View &view = *this;
  const uint64_t alignment = placement.alignment;
  if (placement.lending == Lending::kClosed && bytes.size() <= ClosedPages::kMostBytes) {
    const auto &pages = storage_.emplace<ClosedPages>(placement.object, bytes.begin,
                                                      placement.borrower, placement.is_sparse);
    view = {bytes,
            {pages.start(), pages.start() + bytes.size()},
            pages.open(),
            ClosedPages::kMostBytesBefore};
  } else if (placement.lending != Lending::kTrusted || placement.needs_zeros ||
             bytes.size() > GuardedPages::kMostReusedBytes) {
    const uint64_t size = placement.starts_at_guard ? bytes.begin % kPageBytes + bytes.size()
                                                    : bytes_needed(bytes, alignment);
    view = in(storage_.emplace<GuardedPages>(size, placement.needs_zeros), bytes, alignment);
  } else {
    const uint64_t margin = placement.needs_margins ? kNearBytes : 0;
    const uint64_t size = bytes.size() + alignment + 2 * margin;
    const auto block =
        reinterpret_cast<uint64_t>(storage_.emplace<RecycledBytes>(take_bytes(size)).get());
    const uint64_t start = start_before(block + size - margin, bytes, alignment);
    view = {bytes, {start, start + bytes.size()}, {start - margin, start + bytes.size() + margin}};
  }
}

}  // namespace hostrpc
