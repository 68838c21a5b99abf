#include "host-rt/copy/arrived_bytes.h"

#include <algorithm>

namespace hostrpc {

void ArrivedBytes::add(uint64_t from, std::span<const uint8_t> bytes) {
  const uint64_t end = from + bytes.size();
  for (auto gap = missing({from, end}); gap; gap = missing({gap->end, end})) {
    if (const auto *next = blocks_.after(gap->begin)) gap->end = std::min(gap->end, next->first);
    auto *block = static_cast<uint8_t *>(arena_.allocate(gap->size(), 1));
    std::copy_n(&bytes[gap->begin - from], gap->size(), block);
    blocks_.set(gap->begin, {block, gap->size()});
    size_ += gap->size();
  }
}

std::span<const uint8_t> ArrivedBytes::from(uint64_t address) const {
  const auto *block = blocks_.at_or_before(address);
  if (block == nullptr) return {};
  const auto &[begin, bytes] = *block;
  return bytes.subspan(std::min(address - begin, bytes.size()));
}

std::optional<Range> ArrivedBytes::missing(Range range) const {
  while (range.begin < range.end) {
    const uint64_t size = from(range.begin).size();
    if (size == 0) return range;
    range.begin += size;
  }
  return std::nullopt;
}

void ArrivedBytes::read(Range range, void *to) const {
  for (auto *next = static_cast<uint8_t *>(to); range.size() != 0;) {
    const std::span<const uint8_t> bytes = from(range.begin);
    const uint64_t size = std::min(bytes.size(), range.size());
    if (size == 0) return;
    next = std::copy_n(bytes.data(), size, next);
    range.begin += size;
  }
}

}  // namespace hostrpc
