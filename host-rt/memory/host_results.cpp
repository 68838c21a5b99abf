#include "host-rt/memory/host_results.h"

#include <algorithm>
#include <cstring>

#include "host-rt/base/fatal.h"
#include "host-rt/base/loader.h"

namespace hostrpc {
namespace {

size_t hash_of(Range range) { return std::hash<std::string_view>()(view_of(range)); }

}  // namespace

bool is_loaded_constant(uint64_t address) {
  bool found = false;
  for_each_loaded_object([&](const LoadedObject &object) {
    const auto *segment = object.segment_at(address);
    found |= segment != nullptr && (segment->p_flags & PF_W) == 0;
  });
  return found;
}

HostResults::Key HostResults::key_of(const Copy &copy) {
  return {copy.original.begin,
          copy.form == Form::kText ? 0 : copy.original.end,
          copy.form,
          copy.sharing,
          copy.has_twin,
          copy.type.members,
          copy.type.layout.first,
          copy.type.entry_bytes};
}

const ResultMembers &HostResults::intern(ResultMembers members) {
  const std::lock_guard lock(mutex_);
  const auto known = std::ranges::find(tables_, members);
  return known != tables_.end() ? *known : tables_.emplace_back(std::move(members));
}

void HostResults::note_bytes(uint64_t address, Copy &copy) {
  copy.own_hash = hash_of({address, address + copy.original.size()});
}

bool HostResults::is_unwritten(uint64_t address, const Copy &copy) {
  return hash_of({address, address + copy.original.size()}) == copy.own_hash;
}

bool HostResults::update(uint64_t address, Range wanted, bool is_deep) {
  const std::lock_guard lock(mutex_);
  const auto holder = holder_of(address);
  if (holder == copies_.end() || !holder->second.has_twin ||
      (!is_deep && holder->second.sharing != Sharing::kShared))
    return true;
  const uint64_t begin = holder->first;
  Copy &copy = copies_.at(begin);
  const uint64_t end = begin + copy.seen.size();
  const bool is_text = copy.form == Form::kText;
  const uint64_t from = is_text ? 0 : std::clamp(wanted.begin, begin, end) - begin;
  const uint64_t to = (is_text ? end : std::clamp(wanted.end, begin, end)) - begin;
  const std::string_view now = bytes_of({copy.original.begin + from, copy.original.begin + to});
  // Memory that is gone has no bytes that the kernel could rightly read.
  if (now.size() < to - from) return true;
  if (copy.type.layout.count == 0 && now == std::string_view(copy.seen).substr(from, now.size()))
    return true;
  if (is_text) {
    const Range text = text_at(copy.original.begin);
    if (text.size() > copy.room) return false;
    copy.original = text;
  }
  Walk walk = begin_walk(is_deep);
  copy.walk = walk_;
  walk.unfilled.push_back(begin);
  return finish(walk).empty();
}

void HostResults::keep(uint64_t address, const std::string &origin) {
  const std::lock_guard lock(mutex_);
  const auto holder = holder_of(address);
  if (holder == copies_.end() || holder->second.sharing != Sharing::kShared ||
      std::exchange(copies_.at(holder->first).is_pinned, true) ||
      is_loaded_constant(holder->second.original.begin))
    return;
  kept_.emplace(holder->first, origin);
  if (!has_kept_.exchange(true)) ++num_keeping_;
}

// Most are unchanged and share a page with the one before, so they take no system call.
void HostResults::refresh_each_kept() {
  const std::lock_guard lock(mutex_);
  uint64_t readable_page = 0;
  for (const auto &[address, origin] : kept_) {
    const Copy &copy = copies_.at(address);
    const uint64_t page = copy.original.begin / kPageBytes;
    if (copy.type.layout.count == 0 && (copy.original.end - 1) / kPageBytes == page &&
        (page == readable_page || host_can_read(copy.original.begin))) {
      readable_page = page;
      if (view_of(copy.original) == copy.seen) continue;
    }
    if (!refresh(address)) fatal(origin + kOutgrown);
  }
}

void HostResults::let_go(uint64_t address) {
  const std::lock_guard lock(mutex_);
  const Copy &copy = copies_.at(address);
  if (is_newest(address, copy)) newest_.erase(key_of(copy));
}

bool HostResults::is_newest(uint64_t address, const Copy &copy) const {
  const auto newest = newest_.find(key_of(copy));
  return newest != newest_.end() && newest->second == address;
}

// A kernel may yet ask for the new bytes of such a copy, so it gives way only when no other can.
bool HostResults::drop_changed() {
  return std::erase_if(newest_, [&](const auto &entry) {
           const Copy &copy = copies_.at(entry.second);
           return !is_held(copy) && bytes_of(copy.original) != copy.seen;
         }) != 0;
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
    if (is_held(copy) || (is_newest(address, copy) && (copy.sharing != Sharing::kReused ||
                                                       bytes_of(copy.original) == copy.seen))) {
      next_ = address + copy.room + 1;
      continue;
    }
    let_go(address);
    if (copy.is_optional) optional_bytes_ -= copy.room + 1;
    copies_.erase(in_the_way);
  }
  return drop_changed() ? allocate(size, alignment) : std::nullopt;
}

HostResults::Copies::const_iterator HostResults::holder_of(uint64_t address) const {
  auto holder = copies_.upper_bound(address);
  if (holder == copies_.begin()) return copies_.end();
  --holder;
  return address - holder->first <= holder->second.room ? holder : copies_.end();
}

std::optional<HostResults::Found> HostResults::find(uint64_t address) const {
  const std::lock_guard lock(mutex_);
  const auto holder = holder_of(address);
  if (holder == copies_.end()) return std::nullopt;
  const auto &[begin, copy] = *holder;
  return Found{.copy = {begin, begin + copy.original.size()},
               .original = copy.original.begin,
               .member = copy.member,
               .is_stub = copy.form == Form::kStub,
               .may_be_written = !copy.has_twin || copy.sharing == Sharing::kOwned};
}

std::optional<HostResults::Original> HostResults::original_of(uint64_t address) {
  if (!memory_.reaches(address)) return std::nullopt;
  const std::lock_guard lock(mutex_);
  const auto holder = holder_of(address);
  if (holder == copies_.end()) return std::nullopt;
  const auto &[begin, copy] = *holder;
  const Range own{begin, begin + copy.original.size()};
  if (!copy.has_twin || !own.reaches(address)) return std::nullopt;
  if (copy.sharing == Sharing::kOwned) {
    write_back(begin);
  } else if (!is_unwritten(begin, copy)) {
    return std::nullopt;
  }
  return Original{own, copy.original.begin};
}

}  // namespace hostrpc
