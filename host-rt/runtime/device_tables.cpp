#include "host-rt/runtime/device_tables.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "host-rt/base/glibc.h"
#include "host-rt/base/process_state.h"

namespace hostrpc {
namespace {

// A copy may be reading the word.
template <typename Word>
void put(Word &to, Word value) {
  std::atomic_ref(to).store(value, std::memory_order_relaxed);
}

}  // namespace

void DeviceTables::set_readable(std::span<const wire::PageRun> runs, bool everything) {
  set_pages(pinned_.readable, offsetof(wire::DeviceState, readable), runs, everything);
}

void DeviceTables::set_device_only(std::span<const wire::PageRun> runs) {
  set_pages(pinned_.device_only, offsetof(wire::DeviceState, device_only), runs, false);
}

void DeviceTables::set_pages(wire::ReadableRanges &table, size_t offset,
                             std::span<const wire::PageRun> runs, bool everything) {
  const uint32_t count = runs.size();
  const bool is_same = count == table.count && everything == (table.everything != 0) &&
                       (count == 0 || std::memcmp(runs.data(), table.runs, runs.size_bytes()) == 0);
  if (is_same) return;

  for (uint32_t i = 0; i < count; ++i) put(table.runs[i].word, runs[i].word);
  // Old runs are cleared, since a running kernel may see a later count before that count's runs.
  for (uint32_t i = count; i < table.count; ++i) put(table.runs[i].word, uint64_t{0});
  put(table.count, count);
  put(table.everything, uint32_t{everything});
  // All of it, as the table may have grown by the time that the copy runs.
  outdate({state_ + offset, &table, sizeof table});
}

void DeviceTables::set_streams(uint64_t binding, const StandardStreams &streams) {
  for (size_t i = 0; i < streams.size(); ++i) put(pinned_.streams[i], streams[i]);
  outdate({binding + offsetof(wire::Binding, streams), pinned_.streams, sizeof pinned_.streams});
}

void DeviceTables::forget_streams(uint64_t binding) {
  std::erase_if(outdated_, [binding](const Copy &copy) {
    return copy.to == binding + offsetof(wire::Binding, streams);
  });
}

void DeviceTables::update_locale() {
  if (std::exchange(classes_, glibc::class_table()) == glibc::class_table()) return;
  const wire::Locale locale = current_locale();
  if (locale.differs == 0 && pinned_.locale.differs == 0) return;
  pinned_.locale = locale;
  outdate({state_ + offsetof(wire::DeviceState, locale), &pinned_.locale, sizeof locale});
}

void DeviceTables::outdate(Copy copy) {
  forget_what_has_arrived();
  if (std::ranges::count(outdated_, copy.to, &Copy::to) == 0) outdated_.push_back(copy);
  is_on_its_way_ = false;
  served_.clear();
}

void DeviceTables::forget_what_has_arrived() {
  if (!is_on_its_way_) return;
  const RelaxedCapture relaxed(device_);
  if (!device_.have_copies_arrived()) return;
  is_on_its_way_ = false;
  outdated_.clear();
}

void DeviceTables::send_ahead_of(LaunchStream stream) {
  forget_what_has_arrived();
  if (outdated_.empty()) return;
  const RelaxedCapture relaxed(device_);
  const std::optional<uint64_t> id = device_.id_of(stream);
  if (id && std::ranges::count(served_, *id) != 0) return;
  const Copied copied = device_.copy_ahead_of(stream, outdated_);
  is_on_its_way_ = copied == Copied::kInStream || copied == Copied::kSoon;
  if (copied == Copied::kInStream && id) served_.push_back(*id);
  if (copied == Copied::kNow) outdated_.clear();
}

}  // namespace hostrpc
