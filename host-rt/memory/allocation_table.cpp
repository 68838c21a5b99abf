#include "host-rt/memory/allocation_table.h"

#include <algorithm>
#include <array>
#include <type_traits>

namespace hostrpc {

AllocationTable &AllocationTable::instance() {
  static auto &table = *new AllocationTable;  // Never destroyed: exit handlers may free memory.
  return table;
}

// The kernel may run after a queued free, and after the allocations that wait for one have begun.
AllocationChange AllocationTable::change_of(const Entry &entry, bool is_added, bool is_live) {
  const bool is_device_only = entry.kind == MemoryKind::kDeviceOnly && !entry.is_free_queued;
  return {entry.range, is_added, is_live, is_device_only ? entry.readers : Readers()};
}

void AllocationTable::note(const Entry &entry, bool is_added, bool is_live) {
  constexpr size_t kLeastKept = 256;
  version_ = new_version();
  if (journal_end_ == 0) return;
  journal_.push_back(change_of(entry, is_added, is_live));
  ++journal_end_;
  while (journal_.size() > kLeastKept + live_.size() + waiting_.size()) journal_.pop_front();
}

template <typename Entries>
void AllocationTable::put(Entries &entries, Entries::key_type key, const Entry &entry) {
  constexpr bool kIsLive = std::is_same_v<Entries, Live>;
  const auto [item, is_new] = entries.try_emplace(key, entry);
  note(entry, true, kIsLive);
  if (!is_new) note(std::exchange(item->second, entry), false, kIsLive);
}

template <typename Entries>
Entries::iterator AllocationTable::drop(Entries &entries, Entries::iterator item) {
  note(item->second, false, std::is_same_v<Entries, Live>);
  return entries.erase(item);
}

template <typename Entries, typename Predicate>
void AllocationTable::drop_if(Entries &entries, Predicate matches) {
  for (auto item = entries.begin(); item != entries.end();)
    item = matches(item->second) ? drop(entries, item) : std::next(item);
}

void AllocationTable::replace(const Entry &entry) {
  if (waiting_.contains(entry.key())) return put(waiting_, entry.key(), entry);
  put(live_, entry.range.begin, entry);
}

void AllocationTable::add(Range range, int device, const void *context, MemoryKind kind,
                          Readers readers) {
  const std::lock_guard lock(mutex_);
  // This memory is usable at once, so even a queued free of it is over.
  for (auto item = first_live_after(range.begin); item != live_.end() && item->first < range.end;)
    item = drop(live_, item);
  drop_if(waiting_, [&](const Entry &entry) { return entry.range.meets(range); });
  insert({.range = range,
          .serial = ++last_serial_,
          .device = device,
          .context = context,
          .kind = kind,
          .readers = readers});
  settle_waiting();
}

void AllocationTable::add_from_pool(Range range, MemoryKind kind, Readers readers) {
  const std::lock_guard lock(mutex_);
  insert({.range = range, .serial = ++last_serial_, .kind = kind, .readers = readers});
}

std::optional<Allocation> AllocationTable::lookup(uint64_t address) const {
  // Small, since a library that is loaded late gets little static thread-local storage.
  struct Recent {
    uint64_t version = 0;
    size_t oldest = 0;
    std::array<Answer, 6> answers = {};
  };
  [[gnu::tls_model("initial-exec")]] static constinit thread_local Recent recent;

  // Read before the search, so that an answer is never older than the version that it is kept for.
  if (const uint64_t now = version(); recent.version != now) recent = {.version = now};
  for (const Answer &answer : recent.answers) {
    if (address - answer.holds_for.begin < answer.holds_for.size()) return answer.allocation;
  }
  Answer &answer = recent.answers[recent.oldest++ % recent.answers.size()];
  answer = search(address);
  return answer.allocation;
}

// A gap between allocations is an answer too, as host pointers are common.
AllocationTable::Answer AllocationTable::search(uint64_t address) const {
  const std::lock_guard lock(mutex_);
  const auto after = live_.upper_bound(address);
  const uint64_t gap_end = after != live_.end() ? after->first : UINT64_MAX;
  if (after == live_.begin()) return {{0, gap_end}, std::nullopt};
  const Entry &entry = std::prev(after)->second;
  if (address > entry.range.end) return {{entry.range.end + 1, gap_end}, std::nullopt};
  return {{entry.range.begin, std::min(entry.range.end + 1, gap_end)},
          Allocation{entry.range, entry.kind}};
}

std::optional<Range> AllocationTable::find(uint64_t address) const {
  const std::optional<Allocation> allocation = lookup(address);
  return allocation ? std::optional(allocation->range) : std::nullopt;
}

bool AllocationTable::is_seen_to_hold(uint64_t address) const {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return false;
  const auto after = live_.upper_bound(address);
  return after != live_.begin() && std::prev(after)->second.range.reaches(address);
}

uint64_t AllocationTable::serial_of(uint64_t base) const {
  const std::lock_guard lock(mutex_);
  const Entry *entry = unfreed_at(base);
  return entry == nullptr ? 0 : entry->serial;
}

uint64_t AllocationTable::begin_free(uint64_t base) {
  const std::lock_guard lock(mutex_);
  const Entry *found = unfreed_at(base);
  if (found == nullptr) return 0;
  Entry entry = *found;
  entry.kind = MemoryKind::kUnknown;
  replace(entry);
  return entry.serial;
}

void AllocationTable::remove(uint64_t base, uint64_t serial) {
  const std::lock_guard lock(mutex_);
  erase({base, serial});
  settle_waiting();
}

template <typename Predicate>
void AllocationTable::remove_if(Predicate matches) {
  const std::lock_guard lock(mutex_);
  drop_if(live_, matches);
  drop_if(waiting_, matches);
  settle_waiting();
}

void AllocationTable::remove_all_on(int device) {
  remove_if([&](const Entry &entry) { return entry.device == device; });
}

void AllocationTable::remove_all_in(const void *context) {
  if (context != nullptr) remove_if([&](const Entry &entry) { return entry.context == context; });
}

uint64_t AllocationTable::queue_free(uint64_t base, int device, const void *context) {
  const std::lock_guard lock(mutex_);
  const Entry *found = unfreed_at(base);
  if (found == nullptr) return 0;
  const uint64_t ticket = ++last_ticket_;
  unreached_frees_[ticket] = found->key();
  unreturned_frees_[ticket] = *found;

  Entry entry = *found;
  entry.is_free_queued = true;
  // After a fault the stream never reaches the free, so the entry must end with its context.
  entry.device = device;
  entry.context = context;
  replace(entry);
  return ticket;
}

void AllocationTable::free_reached(uint64_t ticket) {
  const std::lock_guard lock(mutex_);
  const auto free = unreached_frees_.extract(ticket);
  if (free.empty()) return;
  erase(free.mapped());
  settle_waiting();
}

void AllocationTable::free_returned(uint64_t ticket, bool accepted) {
  const std::lock_guard lock(mutex_);
  const auto free = unreturned_frees_.extract(ticket);
  if (free.empty() || accepted) return;
  unreached_frees_.erase(ticket);
  erase(free.mapped().key());
  insert(free.mapped());
}

uint64_t AllocationTable::new_version() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

AllocationChanges AllocationTable::changes_since(uint64_t &place) {
  const std::lock_guard lock(mutex_);
  journal_end_ = std::max<uint64_t>(journal_end_, 1);
  // The journal starts at 1 or later, so it never reaches back to a place of 0.
  const uint64_t missed = journal_end_ - std::exchange(place, journal_end_);
  if (missed <= journal_.size())
    return {false, {journal_.end() - static_cast<ptrdiff_t>(missed), journal_.end()}, version()};
  std::vector<AllocationChange> all;
  all.reserve(live_.size() + waiting_.size());
  for (const auto &[base, entry] : live_) all.push_back(change_of(entry, true, true));
  for (const auto &[key, entry] : waiting_) all.push_back(change_of(entry, true, false));
  return {true, std::move(all), version()};
}

const AllocationTable::Entry *AllocationTable::unfreed_at(uint64_t base) const {
  const auto live = live_.find(base);
  const Entry *newest = live == live_.end() ? nullptr : &live->second;
  const auto after = waiting_.upper_bound({base, UINT64_MAX});
  if (after != waiting_.begin()) {
    const Entry &last = std::prev(after)->second;
    if (last.range.begin == base && (newest == nullptr || last.serial > newest->serial))
      newest = &last;
  }
  return newest != nullptr && !newest->is_free_queued ? newest : nullptr;
}

// The first live entry that ends after `address`.
AllocationTable::Live::iterator AllocationTable::first_live_after(uint64_t address) {
  const auto next = live_.lower_bound(address);
  return next != live_.begin() && std::prev(next)->second.range.end > address ? std::prev(next)
                                                                              : next;
}

// Makes `entry` live, or drops it; false if it has to wait. Of two entries that overlap, the older
// comes first if its free is queued. If not, it was freed in a way that we did not see.
bool AllocationTable::settle(const Entry &entry) {
  const auto first = first_live_after(entry.range.begin);
  const auto last = live_.lower_bound(entry.range.end);
  const auto is_newer = [&](const auto &item) { return item.second.serial > entry.serial; };
  const auto comes_first = [&](const auto &item) {
    return !is_newer(item) && item.second.is_free_queued;
  };
  if (std::any_of(first, last, comes_first)) return false;
  if (!entry.is_free_queued && std::any_of(first, last, is_newer)) return true;
  for (auto item = first; item != last; item = drop(live_, item)) {
    if (is_newer(*item)) put(waiting_, item->second.key(), item->second);
  }
  put(live_, entry.range.begin, entry);
  return true;
}

// A loop that runs ahead of its stream leaves many entries at one base. They overlap each other,
// so all behind one that has to wait are passed over.
void AllocationTable::settle_waiting() {
  for (auto item = waiting_.begin(); item != waiting_.end();) {
    item = settle(item->second) ? drop(waiting_, item)
                                : waiting_.upper_bound({item->first.first, UINT64_MAX});
  }
}

void AllocationTable::insert(const Entry &entry) {
  if (!settle(entry)) put(waiting_, entry.key(), entry);
}

void AllocationTable::erase(Key key) {
  if (const auto found = waiting_.find(key); found != waiting_.end()) drop(waiting_, found);
  const auto found = live_.find(key.first);
  if (found != live_.end() && found->second.key() == key) drop(live_, found);
}

}  // namespace hostrpc
