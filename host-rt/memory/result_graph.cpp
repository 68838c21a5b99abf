// The methods of HostResults that follow the pointers inside results. A walk places a copy as soon
// as it finds the original, and fills it later, so cycles and long lists take no recursion.
#include <utility>

#include "host-rt/base/fatal.h"
#include "host-rt/memory/allocation_table.h"
#include "host-rt/memory/host_results.h"

namespace hostrpc {
namespace {

constexpr uint64_t kMostAlignment = 128;
constexpr uint64_t kRoomToGrow = 64;  // For a shared string, which is refreshed in place.

// Nothing if that is not known, or is over `most`.
std::optional<Range> extent_of(Extent extent, const StoredPointer &pointer, uint64_t most) {
  if (extent == Extent::kNone || !pointer.count) return std::nullopt;
  const uint64_t limit = std::min(*pointer.count, most + 1);
  Range range{pointer.address, pointer.address + limit};
  if (extent == Extent::kText) range = text_at(pointer.address, 1, limit);
  if (extent == Extent::kWideText) range = text_at(pointer.address, sizeof(wchar_t), limit);
  if (extent == Extent::kList) range = text_at(pointer.address, sizeof(void *), most + 1);
  return range.size() <= most ? std::optional(range) : std::nullopt;
}

ResultType type_behind(const ResultType &holder, const StoredPointer &pointer) {
  const ResultMember &member = *pointer.member;
  if (member.layout.count == 0) return {};
  const bool sizes_entries = member.extent == Extent::kList && !member.size.empty();
  return {holder.members, member.layout, sizes_entries ? pointer.count.value_or(0) : 0};
}

std::string of_unknown_size(const ResultMember &member) {
  return "it has set " + (member.name.empty() ? "a pointer" : member.describe()) +
         " to host memory of no known size, which the kernel goes on to use and the device cannot "
         "access. Give the member a contract, such as HOSTRPC(in(count)), or the parameter the "
         "contract HOSTRPC(host)";
}

std::string no_room_in(Range memory) {
  return "there is no room for a copy of its result beside those that are still valid. Raise "
         "HOSTRPC_RESULT_MIB from " +
         std::to_string(memory.size() >> 20) + ", or have the function fill a buffer";
}

}  // namespace

std::optional<uint64_t> HostResults::copy_text(uint64_t original, bool is_reused,
                                               std::string *problem) {
  return copy_root(
      {text_at(original), Form::kText, is_reused ? Sharing::kReused : Sharing::kShared, !is_reused},
      problem);
}

std::optional<uint64_t> HostResults::copy(Range original, bool is_reused, const ResultType &type,
                                          std::string *problem) {
  return copy_root(
      {original, Form::kBytes, is_reused ? Sharing::kReused : Sharing::kShared, !is_reused, type},
      problem);
}

std::optional<uint64_t> HostResults::copy_root(Copy copy, std::string *problem) {
  const std::lock_guard lock(mutex_);
  Walk walk = begin_walk(true);
  const std::optional<uint64_t> address = place(std::move(copy), walk);
  if (finish(walk).empty()) return address;
  if (problem != nullptr) *problem = walk.problem;
  return std::nullopt;
}

std::string HostResults::copy_targets(const ResultMembers &members,
                                      std::span<StoredPointer> pointers, Sharing sharing) {
  const std::lock_guard lock(mutex_);
  // These take walks of their own, so they come first.
  std::vector<StoredPointer *> unsettled;
  for (StoredPointer &pointer : pointers) {
    if (sharing != Sharing::kOwned && suffices(pointer)) continue;
    if (const std::optional<Original> original = original_of(pointer.address))
      pointer.address += original->begin - original->copy.begin;
    unsettled.push_back(&pointer);
  }
  Walk walk = begin_walk(true);
  for (StoredPointer *pointer : unsettled)
    pointer->address = follow({&members}, *pointer, sharing, walk);
  return finish(walk);
}

// A pointer that is into a copy already stays there, if that has all that the member stands for.
bool HostResults::suffices(const StoredPointer &pointer) {
  const std::optional<Found> found =
      memory_.reaches(pointer.address) ? find(pointer.address) : std::nullopt;
  if (!found) return false;
  if (found->may_be_written || pointer.member->extent == Extent::kKept) return true;
  const bool is_counted = pointer.member->extent == Extent::kBytes;
  return !found->is_stub && pointer.member->layout.count == 0 &&
         pointer.address < found->copy.end &&
         (!is_counted || pointer.count.value_or(0) <= found->copy.end - pointer.address) &&
         refresh_shared(pointer.address, found->copy);
}

HostResults::Walk HostResults::begin_walk(bool is_deep) {
  ++walk_;
  return {is_deep};
}

// Returns an earlier copy that will do for this one.
std::optional<uint64_t> HostResults::reuse(const Copy &copy, Walk &walk) {
  const auto known = newest_.find(key_of(copy));
  if (known == newest_.end()) return std::nullopt;
  const uint64_t address = known->second;
  Copy &old = copies_.at(address);
  if (old.walk == walk_) return address;
  const bool is_owned = copy.sharing == Sharing::kOwned && old.original == copy.original;
  const bool is_current = copy.sharing == Sharing::kShared && bytes_of(old.original) == old.seen &&
                          is_unwritten(address, old);
  if (!is_owned && !is_current) return std::nullopt;
  old.walk = walk_;
  // What its members point to may have changed all the same.
  if (is_owned || (walk.is_deep && old.type.layout.count != 0)) walk.unfilled.push_back(address);
  return address;
}

std::optional<uint64_t> HostResults::place(Copy copy, Walk &walk) {
  if (const std::optional<uint64_t> address = reuse(copy, walk)) return address;
  const bool is_text = copy.form == Form::kText;
  // The spare byte keeps a pointer just past one copy from being taken for the next.
  copy.room =
      copy.original.size() + (is_text && copy.sharing == Sharing::kShared ? kRoomToGrow : 0);
  const uint64_t most_alignment =
      copy.member != nullptr && copy.form != Form::kBytes ? 1 : kMostAlignment;
  const bool is_too_many = ++walk.objects > kMostResultObjects;
  // What may never be read must leave room for what is.
  const bool may_fit = copy.original.size() <= memory_.size() && !is_too_many &&
                       walk.problem.empty() &&
                       (!copy.is_optional || optional_bytes_ + copy.room <= memory_.size() / 2);
  const std::optional<uint64_t> address =
      may_fit ? allocate(copy.room + 1,
                         uint64_t{1} << __builtin_ctzll(copy.original.begin | most_alignment))
              : std::nullopt;
  if (!address) {
    if (copy.is_optional || !walk.problem.empty()) return std::nullopt;
    walk.problem = !is_too_many ? no_room_in(memory_)
                                : "its result leads to over " + std::to_string(kMostResultObjects) +
                                      " objects, which is the limit. Return a smaller part, or "
                                      "read it in a host function";
    return std::nullopt;
  }
  if (copy.is_optional) optional_bytes_ += copy.room + 1;
  copy.walk = walk_;
  newest_[key_of(copy)] = *address;
  copies_[*address] = std::move(copy);
  walk.unfilled.push_back(*address);
  return address;
}

// Returns what the kernel gets for the pointer.
uint64_t HostResults::follow(const ResultType &holder, const StoredPointer &pointer,
                             Sharing sharing, Walk &walk) {
  const ResultMember &member = *pointer.member;
  const uint64_t address = pointer.address;
  // A reused string must be copied wherever it is.
  const bool is_reused_text = sharing == Sharing::kReused && !member.has_twin;
  if (memory_.reaches(address) ||
      (!is_reused_text && AllocationTable::instance().lookup(address)) || !is_host_memory(address))
    return address;
  if (member.extent == Extent::kKept) {
    walk.problem = of_unknown_size(member);
    return address;
  }
  // A constant's copy lasts, as its original does.
  if (sharing == Sharing::kReused && is_loaded_constant(address)) sharing = Sharing::kShared;
  Copy copy{{address, address},
            Form::kStub,
            sharing,
            sharing != Sharing::kReused || member.has_twin,
            {},
            &member,
            member.is_optional};
  const Extent extent = holder.entry_bytes != 0 ? Extent::kBytes : member.extent;
  const StoredPointer sized{&member, address,
                            holder.entry_bytes != 0 ? holder.entry_bytes : pointer.count};
  if (const std::optional<Range> range = extent_of(extent, sized, memory_.size() - 1)) {
    copy.original = *range;
    copy.form = extent == Extent::kText && member.size.empty() ? Form::kText : Form::kBytes;
    if (holder.entry_bytes == 0) copy.type = type_behind(holder, pointer);
  } else if (!member.is_optional && (!member.has_twin || extent == Extent::kObject)) {
    // The kernel may follow these with no check, so a stub will not do.
    walk.problem = no_room_in(memory_);
    return address;
  }
  const bool is_wanted = copy.form != Form::kStub || !member.is_optional;
  if (const std::optional<uint64_t> placed =
          is_wanted ? place(std::move(copy), walk) : std::nullopt)
    return *placed;
  if (member.is_optional && !std::exchange(has_warned_, true)) {
    warn(
        "there is no room to copy all the host memory behind the results that kernels store, so a "
        "kernel that follows such a pointer may fault. If kernels do, raise HOSTRPC_RESULT_MIB");
  }
  return address;
}

void HostResults::fill(uint64_t address, Walk &walk) {
  Copy &copy = copies_.at(address);
  copy.seen = bytes_of(copy.original);
  std::string bytes = copy.seen;
  bytes.resize(copy.original.size());
  const ResultMember::Read read = [&](uint64_t offset, uint64_t size) {
    return offset + size <= copy.seen.size() ? &copy.seen[offset] : nullptr;
  };
  copy.type.for_each_pointer({0, copy.seen.size()}, [&](const ResultMember &member, uint64_t place,
                                                        uint64_t holder) {
    if (const uint64_t target = word_at(&bytes[place]); target != 0)
      set_word(&bytes[place], follow(copy.type, {&member, target, member.count_in(holder, read)},
                                     copy.sharing, walk));
  });
  std::ranges::copy(bytes, reinterpret_cast<char *>(address));
  note_bytes(address, copy);
}

std::string HostResults::finish(Walk &walk) {
  // In the order of finding, so that a limit cuts off what is farthest.
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
  for (size_t next = 0; next < walk.unfilled.size(); ++next) fill(walk.unfilled[next], walk);
  return walk.problem;
}

// The owned copies that the kernel can reach from the one that holds `address`, as they are now.
std::vector<uint64_t> HostResults::owned_from(uint64_t address) {
  std::vector<uint64_t> found;
  ++walk_;
  const auto add = [&](uint64_t pointer) {
    const auto holder = holder_of(pointer);
    if (holder != copies_.end() && holder->second.sharing == Sharing::kOwned &&
        holder->second.has_twin && std::exchange(copies_.at(holder->first).walk, walk_) != walk_)
      found.push_back(holder->first);
  };
  add(address);
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
  for (size_t next = 0; next < found.size(); ++next) {
    const Copy &copy = copies_.at(found[next]);
    copy.type.for_each_pointer({found[next], found[next] + copy.seen.size()},
                               [&](const ResultMember &, uint64_t place, uint64_t) {
                                 add(word_at(reinterpret_cast<const void *>(place)));
                               });
  }
  return found;
}

// Only changed bytes go back, as two copies may overlap.
void HostResults::write_back(uint64_t address) {
  for (const uint64_t begin : owned_from(address)) {
    Copy &copy = copies_.at(begin);
    if (is_unwritten(begin, copy)) continue;
    note_bytes(begin, copy);
    std::string bytes(view_of({begin, begin + copy.seen.size()}));
    copy.type.for_each_pointer(
        {0, bytes.size()}, [&](const ResultMember &, uint64_t place, uint64_t) {
          const uint64_t pointer = word_at(&bytes[place]);
          if (const auto holder = holder_of(pointer);
              holder != copies_.end() && holder->second.has_twin)
            set_word(&bytes[place], holder->second.original.begin + (pointer - holder->first));
        });
    auto *original = reinterpret_cast<char *>(copy.original.begin);
    for (size_t i = 0; i < bytes.size(); ++i) {
      if (bytes[i] != copy.seen[i]) original[i] = bytes[i];
    }
    copy.seen = std::move(bytes);
  }
}

void HostResults::release(uint64_t address) {
  const std::lock_guard lock(mutex_);
  for (const uint64_t begin : owned_from(address)) {
    let_go(begin);
    copies_.at(begin).has_twin = false;
  }
}

}  // namespace hostrpc
