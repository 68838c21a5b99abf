#include "host-rt/memory/host_results.h"

#include <algorithm>
#include <cstring>

#include "host-rt/base/fatal.h"
#include "host-rt/base/loader.h"

namespace hostrpc {
namespace {

constexpr uint64_t kMostAlignment = 128;
constexpr uint64_t kRoomToGrow = 64;  // For a shared string, which is refreshed in place.

std::string_view view_of(Range range) {
  return {reinterpret_cast<const char *>(range.begin), range.size()};
}

// The part that can be read: readdir's last entry is shorter than its type.
std::string_view bytes_of(Range range) {
  return view_of({range.begin, range.begin + readable_bytes(range)});
}

size_t hash_of(Range range) { return std::hash<std::string_view>()(view_of(range)); }

uint64_t word_at(uint64_t address) {
  uint64_t word = 0;
  std::memcpy(&word, reinterpret_cast<const void *>(address), sizeof word);
  return word;
}

// With its terminator. The host may have freed a string that is measured again.
Range text_at(uint64_t begin) {
  uint64_t end = begin;
  while (host_can_read(end)) {
    const std::string_view page = view_of({end, end + kPageBytes - end % kPageBytes});
    if (const size_t length = page.find('\0'); length != page.npos)
      return {begin, end + length + 1};
    end += page.size();
  }
  return {begin, end};
}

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
  return {copy.original.begin, copy.is_text ? 0 : copy.original.end};
}

std::optional<uint64_t> HostResults::copy_text(uint64_t original, bool is_reused) {
  return add({text_at(original), true, is_reused}, kMostAlignment);
}

std::optional<uint64_t> HostResults::copy(Range original, bool is_reused,
                                          std::span<const ResultMember> members) {
  return add({original, false, is_reused, {members.begin(), members.end()}}, kMostAlignment);
}

std::optional<uint64_t> HostResults::add(Copy copy, uint64_t most_alignment) {
  if (copy.original.size() > memory_.size()) return std::nullopt;
  const std::lock_guard lock(mutex_);
  const Key key = key_of(copy);
  if (const auto known = newest_.find(key); !copy.is_reused && known != newest_.end()) {
    Copy &shared = copies_.at(known->second);
    if (!shared.is_reused && is_current(known->second, shared)) {
      // What its members point to may have changed all the same.
      const bool is_whole = shared.members.empty() || fill(known->second, shared);
      return is_whole ? std::optional(known->second) : std::nullopt;
    }
  }
  // The spare byte keeps a pointer just past one copy from being taken for the next.
  copy.room = copy.original.size() + (copy.is_text && !copy.is_reused ? kRoomToGrow : 0);
  const std::optional<uint64_t> address =
      allocate(copy.room + 1, uint64_t{1} << __builtin_ctzll(copy.original.begin | most_alignment));
  if (!address) return std::nullopt;
  newest_[key] = *address;
  return fill(*address, copies_[*address] = std::move(copy)) ? address : std::nullopt;
}

// Members of a reused result are reused too, or a host function would get their originals back.
std::optional<uint64_t> HostResults::copy_member(const ResultMember &member, uint64_t target,
                                                 bool is_reused) {
  if (!host_can_read(target)) return target;
  is_reused = is_reused && !is_loaded_constant(target);
  if (!member.is_list) {
    return member.size == 0 ? add({text_at(target), true, is_reused}, 1)
                            : copy({target, target + member.size}, is_reused);
  }
  std::vector<ResultMember> elements;
  uint64_t size = 0;
  for (; word_at(target + size) != 0; size += sizeof(void *))
    elements.push_back({size, false, member.size});
  return copy({target, target + size + sizeof(void *)}, is_reused, elements);
}

bool HostResults::fill(uint64_t address, Copy &copy) {
  copy.seen = bytes_of(copy.original);
  std::string bytes = copy.seen;
  bytes.resize(copy.original.size());
  const bool was_pinned = std::exchange(copy.is_pinned, true);
  bool fits = true;
  for (const ResultMember &member : copy.members) {
    char *place = &bytes[member.offset];
    const std::optional<uint64_t> target =
        copy_member(member, word_at(reinterpret_cast<uint64_t>(place)), copy.is_reused);
    fits &= target.has_value();
    if (target) std::memcpy(place, &*target, sizeof *target);
  }
  copy.is_pinned = was_pinned;
  std::ranges::copy(bytes, reinterpret_cast<char *>(address));
  copy.own_hash = hash_of({address, address + bytes.size()});
  return fits;
}

bool HostResults::is_current(uint64_t address, const Copy &copy) const {
  return bytes_of(copy.original) == copy.seen &&
         hash_of({address, address + copy.original.size()}) == copy.own_hash;
}

bool HostResults::refresh(uint64_t address, Range wanted) {
  const std::lock_guard lock(mutex_);
  const auto holder = holder_of(address);
  if (holder == copies_.end() || holder->second.is_reused) return true;
  const uint64_t begin = holder->first;
  Copy &copy = copies_.at(begin);
  const uint64_t end = begin + copy.seen.size();
  const uint64_t from = copy.is_text ? 0 : std::clamp(wanted.begin, begin, end) - begin;
  const uint64_t to = (copy.is_text ? end : std::clamp(wanted.end, begin, end)) - begin;
  const std::string_view now = bytes_of({copy.original.begin + from, copy.original.begin + to});
  // Memory that is gone has no bytes that the kernel could rightly read.
  if (now.size() < to - from) return true;
  if (copy.members.empty() && now == std::string_view(copy.seen).substr(from, now.size()))
    return true;
  if (copy.is_text) {
    const Range text = text_at(copy.original.begin);
    if (text.size() > copy.room) return false;
    copy.original = text;
  }
  return fill(begin, copy);
}

void HostResults::keep(uint64_t address, const std::string &origin) {
  const std::lock_guard lock(mutex_);
  const auto holder = holder_of(address);
  if (holder == copies_.end() || holder->second.is_reused ||
      std::exchange(copies_.at(holder->first).is_pinned, true) ||
      is_loaded_constant(holder->second.original.begin))
    return;
  kept_.emplace(holder->first, origin);
  has_kept_ = true;
}

// Most are unchanged and share a page with the one before, so they take no system call.
void HostResults::refresh_each_kept() {
  const std::lock_guard lock(mutex_);
  uint64_t readable_page = 0;
  for (const auto &[address, origin] : kept_) {
    const Copy &copy = copies_.at(address);
    const uint64_t page = copy.original.begin / kPageBytes;
    if (copy.members.empty() && (copy.original.end - 1) / kPageBytes == page &&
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
           return !copy.is_pinned && bytes_of(copy.original) != copy.seen;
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
    if (copy.is_pinned ||
        (is_newest(address, copy) && (!copy.is_reused || bytes_of(copy.original) == copy.seen))) {
      next_ = address + copy.room + 1;
      continue;
    }
    let_go(address);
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

std::optional<Range> HostResults::find(uint64_t address) const {
  const std::lock_guard lock(mutex_);
  const auto holder = holder_of(address);
  if (holder == copies_.end()) return std::nullopt;
  return Range{holder->first, holder->first + holder->second.original.size()};
}

std::optional<HostResults::Original> HostResults::original_of(uint64_t address) const {
  if (!memory_.reaches(address)) return std::nullopt;
  const std::lock_guard lock(mutex_);
  const auto holder = holder_of(address);
  if (holder == copies_.end()) return std::nullopt;
  const auto &[begin, copy] = *holder;
  const Range own{begin, begin + copy.original.size()};
  if (copy.is_reused || !own.reaches(address) || hash_of(own) != copy.own_hash) return std::nullopt;
  return Original{own, copy.original.begin};
}

}  // namespace hostrpc
