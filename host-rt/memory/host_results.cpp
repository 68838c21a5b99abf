#include "host-rt/memory/host_results.h"

#include <algorithm>
#include <cstring>
#include <string>

namespace hostrpc {
namespace {

// The part that can be read: readdir's last entry is shorter than its type.
std::string_view bytes_of(Range range) {
  return {reinterpret_cast<const char *>(range.begin), readable_bytes(range)};
}

size_t hash_of(Range range) { return std::hash<std::string_view>()(bytes_of(range)); }

}  // namespace

std::optional<uint64_t> HostResults::copy_text(uint64_t original, bool is_reused) {
  return copy({original, original + std::strlen(reinterpret_cast<const char *>(original)) + 1},
              is_reused);
}

std::optional<uint64_t> HostResults::copy(Range original, bool is_reused,
                                          std::span<const uint64_t> string_offsets) {
  if (original.size() > memory_.size()) return std::nullopt;
  const std::lock_guard lock(mutex_);
  std::string bytes(bytes_of(original));
  const size_t hash = std::hash<std::string_view>()(bytes);
  // Never empty, so that each copy has an address of its own.
  bytes.resize(std::max<uint64_t>(original.size(), 1));
  for (const uint64_t offset : string_offsets) {
    uint64_t text = 0;
    std::memcpy(&text, &bytes[offset], sizeof text);
    if (!host_can_read(text)) continue;
    const std::optional<uint64_t> text_copy = copy_text(text, false);
    if (!text_copy) return std::nullopt;
    std::memcpy(&bytes[offset], &*text_copy, sizeof text);
  }

  const Key key{original.begin, original.end};
  if (const auto known = newest_.find(key);
      !is_reused && known != newest_.end() && !copies_.at(known->second).is_reused &&
      std::memcmp(reinterpret_cast<void *>(known->second), bytes.data(), bytes.size()) == 0) {
    copies_.at(known->second).hash = hash;
    return known->second;
  }
  constexpr uint64_t kMostAlignment = 128;
  const uint64_t alignment = uint64_t{1} << __builtin_ctzll(original.begin | kMostAlignment);
  const std::optional<uint64_t> address = allocate(bytes.size(), alignment);
  if (!address) return std::nullopt;
  std::ranges::copy(bytes, reinterpret_cast<char *>(*address));
  copies_[*address] = {original, hash, hash_of({*address, *address + original.size()}), is_reused};
  newest_[key] = *address;
  return address;
}

void HostResults::refresh(uint64_t address) {
  const std::lock_guard lock(mutex_);
  const auto found = copies_.find(address);
  if (found == copies_.end()) return;
  Copy &copy = found->second;
  const size_t hash = hash_of(copy.original);
  if (hash == copy.hash) return;
  std::ranges::copy(bytes_of(copy.original), reinterpret_cast<char *>(address));
  copy.hash = hash;
  copy.own_hash = hash_of({address, address + copy.original.size()});
}

void HostResults::let_go(uint64_t address) {
  const std::lock_guard lock(mutex_);
  const Range &original = copies_.at(address).original;
  const auto newest = newest_.find({original.begin, original.end});
  if (newest != newest_.end() && newest->second == address) newest_.erase(newest);
}

bool HostResults::must_stay(uint64_t address, const Copy &copy) const {
  const auto newest = newest_.find({copy.original.begin, copy.original.end});
  return newest != newest_.end() && newest->second == address &&
         hash_of(copy.original) == copy.hash;
}

// Goes round the memory, so the oldest copies give way first.
std::optional<uint64_t> HostResults::allocate(uint64_t size, uint64_t alignment) {
  for (unsigned laps = 0; laps < 2;) {
    const uint64_t start = (next_ + alignment - 1) / alignment * alignment;
    if (start + size > memory_.end) {
      next_ = memory_.begin;
      ++laps;
      continue;
    }
    const auto in_the_way = copies_.lower_bound(next_);
    if (in_the_way == copies_.end() || in_the_way->first >= start + size) {
      next_ = start + size;
      return start;
    }
    const auto &[address, copy] = *in_the_way;
    if (must_stay(address, copy)) {
      next_ = address + std::max<uint64_t>(copy.original.size(), 1);
      continue;
    }
    let_go(address);
    copies_.erase(in_the_way);
  }
  return std::nullopt;
}

std::optional<HostResults::Original> HostResults::original_of(uint64_t address) const {
  if (!memory_.reaches(address)) return std::nullopt;
  const std::lock_guard lock(mutex_);
  auto after = copies_.upper_bound(address);
  if (after == copies_.begin()) return std::nullopt;
  const auto &[begin, copy] = *--after;
  const Range own{begin, begin + copy.original.size()};
  if (copy.is_reused || !own.reaches(address) || hash_of(own) != copy.own_hash) return std::nullopt;
  return Original{own, copy.original.begin};
}

}  // namespace hostrpc
