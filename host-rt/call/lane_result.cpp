// The methods of LaneCall that deal with pointers to the host's own memory, which a function
// returns or leaves in its arguments.
#include <cstring>
#include <utility>

#include "host-rt/base/fatal.h"
#include "host-rt/call/lane_call.h"
#include "host-rt/memory/allocation_table.h"
#include "host-rt/memory/result_copy.h"

namespace hostrpc {
namespace {

// Finds the pointers that the kernel will follow, in its own memory as the host has that.
class Slots {
 public:
  struct Slot {
    uint8_t *bytes;
    uint64_t place;
    bool is_changed;
  };

  Slots(const ResultMembers &members, const Copies &copies) : members_(members), copies_(copies) {}

  void add_reply(Layout layout, uint64_t &word) {
    direct_ = {0, sizeof word};
    direct_bytes_ = reinterpret_cast<uint8_t *>(&word);
    search(layout, direct_, direct_);
  }

  // The argument has the start of the host's struct at `original`, unless that is 0.
  void add_argument(Layout layout, const PointerArgument &pointer, uint64_t original = 0) {
    const uint64_t address = pointer.address();
    const bool is_counted = pointer.usage().extent == Extent::kBytes;
    const Range certain{
        address,
        address + (is_counted ? std::min(pointer.usage().size, pointer.room()) : layout.size)};
    direct_ = {};
    original_ = original;
    if (pointer.needs_copy() && !pointer.is_output()) {
      for (const Range &part : pointer.parts()) {
        const Range elements =
            Elements::within(nullptr, layout,
                             {part.begin - std::min<uint64_t>(part.begin, layout.size - 1),
                              part.end + layout.size},
                             address)
                .range;
        search(layout, {elements.begin, part.end}, certain);
      }
      return;
    }
    if (!pointer.is_output() && (pointer.twin() || !pointer.usage().writes() || !pointer.bounds() ||
                                 !is_host_memory(address)))
      return;
    direct_ = certain;
    direct_bytes_ = reinterpret_cast<uint8_t *>(copies_.host_address(pointer));
    search(layout, certain, certain);
  }

  RecycledVector<Slot> slots;
  RecycledVector<StoredPointer> pointers;  // One for each slot.

 private:
  uint8_t *at(uint64_t address, uint64_t size) const {
    if (address >= direct_.begin && address + size <= direct_.end)
      return direct_bytes_ + (address - direct_.begin);
    return copies_.lent_at(address + size - 1) != nullptr ? copies_.lent_at(address) : nullptr;
  }

  // Outside `certain` the memory may be of another type or another thread's, unless the function
  // has changed it.
  void search(Layout layout, Range range, Range certain) {
    RecycledVector<std::pair<Layout, Range>> pending{{layout, range}};
    bool is_first = true;
    const auto read = [&](uint64_t address, uint64_t size) -> const void * {
      return original_ != 0 && is_first
                 ? reinterpret_cast<const void *>(original_ + (address - direct_.begin))
                 : at(address, size);
    };
    for (; !pending.empty(); is_first = false) {
      const auto [type, bytes] = pending.back();
      pending.pop_back();
      ResultType{&members_, type}.for_each_pointer(
          bytes, [&](const ResultMember &member, uint64_t place, uint64_t holder) {
            uint8_t *slot = at(place, sizeof(void *));
            if (slot == nullptr || is_marker(word_at(slot))) return;
            const uint8_t *before = copies_.fetched_at(place);
            const uint64_t address = word_at(slot);
            const bool is_changed = before == nullptr || word_at(before) != address;
            if ((is_first && !is_changed && place - certain.begin >= certain.size()) ||
                !seen_.insert(slot).second)
              return;
            const std::optional<uint64_t> count = member.count_in(holder, read);
            if (copies_.lent_at(address) == nullptr) {
              slots.push_back({slot, place, is_changed});
              pointers.push_back({&member, address, count});
            } else if (member.layout.count != 0) {
              const uint64_t size =
                  member.extent == Extent::kBytes ? count.value_or(0) : member.layout.size;
              pending.emplace_back(member.layout,
                                   Range{address, address + std::min(size, kMaxObjectBytes)});
            }
          });
    }
  }

  const ResultMembers &members_;
  const Copies &copies_;
  // Memory that is not among the fetched copies: an output, the reply, or pinned or managed memory.
  Range direct_;
  uint8_t *direct_bytes_ = nullptr;
  uint64_t original_ = 0;
  Arena arena_;
  HashedSet<const uint8_t *> seen_{&arena_};
};

}  // namespace

// The C library's `host` parameters may be uninitialised, so their members are not followed as
// other arguments' are. Returns those that are not pointers to copies.
LaneCall::Words LaneCall::give_back_originals() {
  const CallShape &shape = site_->shape;
  HostResults *results = bound_->results();
  Words untouched;
  if (!shape.is_c_library || results == nullptr) return untouched;
  if (shape.releases) {
    for (const PointerArgument &pointer : pointers_) results->release(pointer.address());
  }
  if (shape.num_result_holders == 0) return untouched;
  const ResultMembers &members = result_members(*results, bound_->image(), *site_);
  Slots found(members, copies_);
  for (const ResultMember &holder : std::span(members).first(shape.num_result_holders)) {
    if (const PointerArgument *pointer = find_pointer(holder.offset))
      found.add_argument(holder.layout, *pointer);
  }
  for (const Slots::Slot &slot : found.slots) {
    const uint64_t address = word_at(slot.bytes);
    const std::optional<HostResults::Original> original = results->original_of(address);
    if (!original) {
      untouched.emplace_back(slot.place, address);
      continue;
    }
    set_word(slot.bytes, original->begin + (address - original->copy.begin));
    if (shape.releases) results->release(address);
  }
  return untouched;
}

void LaneCall::copy_stored_pointers(const Words &untouched, uint64_t read_from) {
  const CallShape &shape = site_->shape;
  if (shape.releases || bound_->device_reads_host_memory()) return;
  HostResults &results = *bound_->results();
  const ResultMembers &members = result_members(results, bound_->image(), *site_);
  Slots found(members, copies_);
  for (const ResultMember &holder : std::span(members).first(shape.num_result_holders)) {
    const PointerArgument *pointer = find_pointer(holder.offset);
    if (pointer == nullptr) {
      if (holder.offset == CallShape::kInReply && shape.result == Result::kPointer)
        found.add_reply(holder.layout, outcome_.value);
    } else if (shape.result != Result::kReadAtOnce ||
               pointer->argument().number != CallArgument::kResult) {
      found.add_argument(holder.layout, *pointer);
    } else if (read_from != 0) {
      found.add_argument(holder.layout, *pointer, read_from);
    }
  }
  for (size_t i = 0; i < found.slots.size(); ++i) {
    StoredPointer &pointer = found.pointers[i];
    if ((pointer.member->extent == Extent::kKept && !found.slots[i].is_changed) ||
        std::ranges::count(untouched, std::pair(found.slots[i].place, pointer.address)) != 0)
      pointer.address = 0;
  }
  const std::string problem = results.copy_targets(
      members, found.pointers, shape.is_c_library ? Sharing::kOwned : Sharing::kShared);
  if (!problem.empty()) fatal(*site_, problem);
  for (size_t i = 0; i < found.slots.size(); ++i) {
    const uint64_t address = found.pointers[i].address;
    if (address != 0 && address != word_at(found.slots[i].bytes))
      set_word(found.slots[i].bytes, address);
  }
}

// Returns false for memory that the device has too.
bool LaneCall::is_hosts_own(uint64_t address, const Translation &translation) const {
  const HostResults *results = bound_->results();
  return !translation.of_result(address) && !AllocationTable::instance().lookup(address) &&
         (results == nullptr || !results->memory().reaches(address)) && is_host_memory(address);
}

// Returns the host's pointer, or 0 if the kernel can follow that itself.
uint64_t LaneCall::copy_what_is_read(const RecycledVector<uint64_t> &translated,
                                     const Translation &translation) {
  if (bound_->device_reads_host_memory() || !is_hosts_own(outcome_.value, translation)) return 0;
  const PointerArgument &memory =
      *std::ranges::find(pointers_, CallArgument::kResult,
                         [](const PointerArgument &pointer) { return pointer.argument().number; });
  // A read that the kernel does not reach may lie past the end.
  const uint64_t size = readable_bytes({outcome_.value, outcome_.value + memory.usage().size});
  std::memcpy(reinterpret_cast<void *>(translated[memory.index()]),
              reinterpret_cast<const void *>(outcome_.value), size);
  // The host may be handing back a pointer that it has kept.
  const ToDevice kept{ClosedPages::all(), ClosedPages::to_device};
  for_each_word({translated[memory.index()], translated[memory.index()] + size},
                [&](uint64_t place) { kept.rewrite(place); });
  return std::exchange(outcome_.value, translated[memory.index()]);
}

void LaneCall::translate_result(const RecycledVector<uint64_t> &translated,
                                const Translation &translation) {
  const CallShape &shape = site_->shape;
  uint64_t &result = outcome_.value;
  if (const auto address = translation.of_result(result)) {
    result = *address;
    return;
  }
  if (ClosedPages::holds(result)) {
    fatal(
        *site_,
        "it returned a pointer far outside the copies of its arguments, which may belong to any of "
        "them. Pass all the bytes that it may point to, or return an index");
  }
  if (shape.result == Result::kPointer || shape.result == Result::kReadAtOnce ||
      !is_hosts_own(result, translation))
    return;
  if (shape.result == Result::kReadPointer) {
    if (bound_->device_reads_host_memory()) return;
    fatal(*site_,
          std::string("it returned a pointer to host memory, which the kernel goes on to use and "
                      "the device cannot access. ") +
              ((bound_->image().needs & Image::kOpen) != 0
                   ? "Make its elements const, which gives the kernel a copy, or use pinned memory"
                   : "Give the result a contract, such as HOSTRPC(host_string) or HOSTRPC(host)"));
  }

  // A result that is an argument, as getcwd's is, needs no copy.
  if (std::ranges::find(arguments_, result) != arguments_.end()) return;
  const bool is_text = shape.result == Result::kHostText;
  result = copy_result(*bound_->results(), bound_->image(), *site_, result,
                       is_text ? 0 : evaluate(shape.result_size, nullptr, translated));
}

}  // namespace hostrpc
