#include "host-rt/allocation_table.h"

namespace hostrpc {

AllocationTable &AllocationTable::instance() {
  static auto &table = *new AllocationTable;  // Never destroyed: exit handlers may free memory.
  return table;
}

void AllocationTable::add(Range range, int device) {
  const std::lock_guard lock(mutex_);
  auto first = by_base_.lower_bound(range.begin);
  if (first != by_base_.begin() && std::prev(first)->second.end > range.begin) --first;
  by_base_.erase(first, by_base_.lower_bound(range.end));
  ++version_;
  by_base_[range.begin] = {.end = range.end, .serial = ++last_serial_, .device = device};
}

uint64_t AllocationTable::serial_of(uint64_t base) const {
  const std::lock_guard lock(mutex_);
  const auto found = by_base_.find(base);
  return found == by_base_.end() ? 0 : found->second.serial;
}

void AllocationTable::remove(uint64_t base, uint64_t serial) {
  const std::lock_guard lock(mutex_);
  ++version_;
  const auto found = by_base_.find(base);
  if (found != by_base_.end() && found->second.serial == serial) by_base_.erase(found);
}

void AllocationTable::remove_all_on(int device) {
  const std::lock_guard lock(mutex_);
  ++version_;
  std::erase_if(by_base_, [&](const auto &entry) { return entry.second.device == device; });
}

std::optional<Range> AllocationTable::find(uint64_t address) const {
  const std::lock_guard lock(mutex_);
  auto after = by_base_.upper_bound(address);
  if (after == by_base_.begin()) return std::nullopt;
  const auto &[base, entry] = *--after;
  const Range range{base, entry.end};
  return range.reaches(address) ? std::optional(range) : std::nullopt;
}

uint64_t AllocationTable::version() const {
  const std::lock_guard lock(mutex_);
  return version_;
}

std::vector<Range> AllocationTable::live_ranges() const {
  const std::lock_guard lock(mutex_);
  std::vector<Range> ranges;
  ranges.reserve(by_base_.size());
  for (const auto &[base, entry] : by_base_) ranges.push_back({base, entry.end});
  return ranges;
}

}  // namespace hostrpc
