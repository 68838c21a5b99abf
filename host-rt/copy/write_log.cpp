#include "host-rt/copy/write_log.h"

#include <algorithm>
#include <bit>

namespace hostrpc {
namespace {

using wire::Patch;

bool changes_byte(const Patch &patch, uint64_t offset) {
  return (patch.changed[offset / wire::kChunkBytes] >> offset % wire::kChunkBytes & 1) != 0;
}

bool is_blank(const Patch &patch) {
  return std::ranges::all_of(patch.changed, [](uint16_t bits) { return bits == 0; });
}

Range hull_of(const Patches &patches) {
  Range hull{patches.front().address, patches.back().address + Patch::kBytes};
  while (!changes_byte(patches.front(), hull.begin % Patch::kBytes)) ++hull.begin;
  while (!changes_byte(patches.back(), (hull.end - 1) % Patch::kBytes)) --hull.end;
  return hull;
}

// Calls `visit` for each two patches at the same address.
template <typename Earlier, typename Visit>
void for_each_pair(Earlier &earlier, const Patches &later, Visit visit) {
  auto other = later.begin();
  for (auto &patch : earlier) {
    other = std::ranges::lower_bound(other, later.end(), patch.address, {}, &Patch::address);
    if (other == later.end()) return;
    if (other->address == patch.address) visit(patch, *other);
  }
}

}  // namespace

bool lay_over(const Patches &patches, Range range, uint8_t *bytes) {
  bool changed = false;
  for (auto patch = std::ranges::lower_bound(patches, range.begin - range.begin % Patch::kBytes, {},
                                             &Patch::address);
       patch != patches.end() && patch->address < range.end; ++patch) {
    for (size_t chunk = 0; chunk < Patch::kChunks; ++chunk) {
      for (uint32_t bits = patch->changed[chunk]; bits != 0; bits &= bits - 1) {
        const size_t offset = chunk * wire::kChunkBytes + std::countr_zero(bits);
        const uint64_t index = patch->address + offset - range.begin;
        if (index >= range.size()) continue;
        changed |= std::exchange(bytes[index], patch->bytes[offset]) != patch->bytes[offset];
      }
    }
  }
  return changed;
}

WriteLog::Key WriteLog::Write::key() const {
  return {static_cast<uint32_t>(std::bit_width(place_.range.size())), place_.owner,
          place_.range.begin, serial_};
}

bool WriteLog::Write::shares_bytes_with(const Write &other) const {
  bool shares = is_opaque_ || other.is_opaque_;
  for_each_pair(patches_, other.patches_, [&](const Patch &own, const Patch &others) {
    for (size_t i = 0; i < Patch::kChunks; ++i) shares |= (own.changed[i] & others.changed[i]) != 0;
  });
  return shares;
}

WriteLog::Handle WriteLog::make_write(OwnedRange place, Patches patches) {
  if (!patches.empty()) place.range = hull_of(patches);
  return std::allocate_shared<Write>(RecyclingAllocator<Write>(), place, std::move(patches));
}

// Visits the writes to the place that were not confirmed before the stamp.
template <typename Visit>
void WriteLog::for_each_meeting(const OwnedRange &place, uint64_t stamp, Visit visit) const {
  if (is_all_before(stamp)) return;
  for (uint64_t classes = classes_; classes != 0; classes &= classes - 1) {
    const auto size_class = static_cast<uint32_t>(std::countr_zero(classes));
    const uint64_t from =
        place.range.begin - std::min(place.range.begin, uint64_t{1} << size_class);
    const Key end{size_class, place.owner, place.range.end, 0};
    for (auto entry = listed_.lower_bound(Key{size_class, place.owner, from, 0});
         entry != listed_.end() && entry->first < end; ++entry) {
      const Handle &write = entry->second;
      if (write->confirmed_at_.load(std::memory_order_relaxed) >= stamp &&
          write->place_.meets(place))
        visit(write);
    }
  }
}

void WriteLog::note_lag(uint64_t position, uint64_t stamp) {
  const std::unique_lock lock = lock_if_shared();
  lag_ = std::max(position - stamp, lag_ - (lag_ + 63) / 64);
}

bool WriteLog::is_quiet(const OwnedRange &place, uint64_t stamp) const {
  const std::unique_lock lock = lock_if_shared();
  bool is_quiet = stamp >= oldest_stamp_;
  for_each_meeting(place, stamp, [&](const Handle & /*write*/) { is_quiet = false; });
  return is_quiet;
}

WriteLog::Missed WriteLog::catch_up(const OwnedRange &place, uint64_t stamp, uint8_t *bytes,
                                    bool were_measured) const {
  const std::unique_lock lock = lock_if_shared();
  RecycledVector<const Handle *> missed;
  for_each_meeting(place, stamp, [&](const Handle &write) { missed.push_back(&write); });
  std::ranges::sort(missed, {}, [](const Handle *write) { return (*write)->serial_; });
  bool is_stale = stamp < oldest_stamp_;
  bool is_changed = false;
  const Handle *awaited = nullptr;
  for (const Handle *write : missed) {
    is_changed |= lay_over((*write)->patches_, place.range, bytes);
    is_stale |= (*write)->is_opaque_ || (is_changed && were_measured);
    if (!(*write)->is_confirmed()) awaited = write;
  }
  return {is_stale, awaited != nullptr ? *awaited : nullptr, is_changed};
}

uint64_t WriteLog::next_stamp() const {
  const std::unique_lock lock = lock_if_shared();
  return next_stamp_;
}

void WriteLog::record(const Handle &write, uint32_t mailbox) {
  const std::unique_lock lock = lock_if_shared();
  if (std::exchange(run_mailbox_, mailbox) != mailbox) run_start_ = next_serial_;
  if (!write->is_opaque_) supersede(*write);
  write->serial_ = next_serial_++;
  const Key key = write->key();
  listed_.emplace(key, write);
  ++class_counts_[key.size_class];
  classes_ |= uint64_t{1} << key.size_class;
  ++unconfirmed_;
}

// A group's lanes return together, so only the last of their changes to a byte need go back. That
// holds while no other group's write lies between them, which might be waiting for the first.
void WriteLog::supersede(const Write &later) {
  RecycledVector<Handle> emptied;
  for_each_meeting(later.place_, kNever, [&](const Handle &earlier) {
    if (earlier->serial_ < run_start_ || earlier->is_leaving_ || earlier->is_opaque_) return;
    for_each_pair(earlier->patches_, later.patches_, [](Patch &old, const Patch &patch) {
      for (size_t i = 0; i < Patch::kChunks; ++i) old.changed[i] &= ~patch.changed[i];
    });
    std::erase_if(earlier->patches_, is_blank);
    if (earlier->patches_.empty()) emptied.push_back(earlier);
  });
  for (const Handle &write : emptied) unlist(*write);
}

void WriteLog::unlist(const Write &write) {
  const Key key = write.key();
  if (listed_.erase(key) != 0 && --class_counts_[key.size_class] == 0)
    classes_ &= ~(uint64_t{1} << key.size_class);
}

WriteLog::Handle WriteLog::clear_to_leave(std::span<const Handle> writes) {
  const std::unique_lock lock = lock_if_shared();
  const Handle *latest = nullptr;
  for (const Handle &write : writes) {
    if (!write->is_opaque_ && write->patches_.empty()) continue;
    for_each_meeting(write->place_, kNever, [&](const Handle &other) {
      if (other->serial_ < writes.front()->serial_ &&
          (latest == nullptr || other->serial_ > (*latest)->serial_) &&
          other->shares_bytes_with(*write))
        latest = &other;
    });
  }
  if (latest != nullptr) return *latest;
  for (const Handle &write : writes) write->is_leaving_ = true;
  return nullptr;
}

void WriteLog::deliver(std::span<const Handle> writes, uint32_t mailbox) {
  const std::unique_lock lock = lock_if_shared();
  deliveries_[mailbox].insert(deliveries_[mailbox].end(), writes.begin(), writes.end());
}

bool WriteLog::has_deliveries(uint32_t mailbox) const {
  const std::unique_lock lock = lock_if_shared();
  return !deliveries_[mailbox].empty();
}

bool WriteLog::confirm(uint32_t mailbox, uint64_t position) {
  // Beyond this, to read the bytes again is cheaper than to keep them.
  constexpr size_t kMostKeptPatches = 16;
  const std::unique_lock lock = lock_if_shared();
  RecycledVector<Handle> &writes = deliveries_[mailbox];
  if (writes.empty()) return false;
  for (Handle &write : writes) {
    write->confirmed_at_.store(position, std::memory_order_relaxed);
    if (write->patches_.size() > kMostKeptPatches) {
      write->patches_ = Patches();
      write->is_opaque_ = true;
    }
    if (write->is_opaque_ || !write->patches_.empty()) confirmed_.push_back(std::move(write));
  }
  unconfirmed_ -= writes.size();
  writes.clear();
  next_stamp_ = position + 1;
  forget_old(position);
  return true;
}

// To forget too much costs a later call one more fetch, and is never wrong.
void WriteLog::forget_old(uint64_t position) {
  constexpr uint64_t kLeastWords = 256;
  constexpr size_t kMostWrites = 32 << 10;
  uint64_t wanted = position - std::min(position, 2 * lag_ + kLeastWords);
  if (!pins_.empty()) wanted = std::min(wanted, *pins_.begin());
  while (!confirmed_.empty() &&
         (confirmed_.front()->confirmed_at_ < wanted || confirmed_.size() > kMostWrites)) {
    oldest_stamp_ = confirmed_.front()->confirmed_at_ + 1;
    unlist(*confirmed_.front());
    confirmed_.pop_front();
  }
}

WriteLog::Pin::Pin(WriteLog &log, uint64_t stamp) : log_(log) {
  const std::unique_lock lock = log_.lock_if_shared();
  entry_ = log_.pins_.insert(stamp);
}

WriteLog::Pin::~Pin() {
  const std::unique_lock lock = log_.lock_if_shared();
  log_.pins_.erase(entry_);
}

WriteLog::Claim::Claim(WriteLog &log, RecycledVector<Use> uses)
    : log_(log), uses_(std::move(uses)) {
  std::unique_lock lock(log_.mutex_);
  log_.claim_ended_.wait(lock, [&] {
    return std::ranges::none_of(log_.claims_, [&](const Claim *other) { return excludes(*other); });
  });
  log_.claims_.push_back(this);
}

WriteLog::Claim::~Claim() {
  const std::lock_guard lock(log_.mutex_);
  std::erase(log_.claims_, this);
  log_.claim_ended_.notify_all();
}

bool WriteLog::Claim::excludes(const Claim &other) const {
  return std::ranges::any_of(uses_, [&](const Use &own) {
    return std::ranges::any_of(other.uses_, [&](const Use &others) {
      return (own.is_exclusive || others.is_exclusive) && own.place.meets(others.place);
    });
  });
}

}  // namespace hostrpc
