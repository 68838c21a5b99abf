#include "host-rt/call/structure.h"

#include <hostrpc/argument.h>

#include "host-rt/call/copies.h"
#include "host-rt/call/formula.h"
#include "host-rt/memory/allocation_table.h"
#include "host-rt/memory/result_types.h"

namespace hostrpc {
namespace {

// What is asked for with a pointer whose object may be of any size.
constexpr uint64_t kLikelyBytes = 48;

constexpr const char *kTooManyBytes =
    "leads past the 64 MiB that are copied of a structure's whole objects. Pass a smaller part, or "
    "give the members contracts, such as HOSTRPC(in(count))";

[[noreturn]] void refuse_limit(const PointerArgument &pointer, uint32_t limit, const char *what) {
  pointer.refuse("leads to a structure of over " + std::to_string(limit) + " " + what +
                 ", which is the limit. Pass a smaller part, or mark a member that the function "
                 "does not follow HOSTRPC(handle)");
}

}  // namespace

Structure::Structure(const BoundImage &bound, const CallSite &site,
                     RecycledVector<PointerArgument> &pointers, ReadTerm read)
    : bound_(bound),
      site_(site),
      pointers_(pointers),
      read_(std::move(read)),
      links_(pointers.size()),
      requests_(site.shape.answers_requests, arena_) {
  for (uint32_t index = 0; const PointerArgument &pointer : pointers_) {
    arrived_.add(pointer.known_from(), pointer.known_bytes(pointer.known_from()));
    // A module's kernel gives the bounds of a view, and its object may be larger. The compiler's
    // bounds of a variable leave out the neighbour that a member may be the end of.
    if (pointer.location().base != 0 && bound.find_global(pointer.location().base) == nullptr &&
        (bound.image().needs & Image::kOpen) == 0)
      requests_.note_location(pointer.address(), pointer.location(), false);
    pending_.push_back(index++);
  }
}

std::optional<Fetch> Structure::follow(uint64_t most_bytes) {
  if (is_complete_ || arrived_.size() > most_bytes) return std::nullopt;
  while (!pending_.empty() && !requests_.is_full()) {
    const uint32_t index = pending_.front();
    pending_.pop_front();
    if (!visit(index)) asking_.push_back(index);
  }
  if (!requests_.empty()) return requests_.as_fetch();
  if (translates_in_place_) copy_holders_in_place();
  is_complete_ = true;
  return std::nullopt;
}

void Structure::receive(uint64_t from, std::span<const uint8_t> bytes) {
  arrived_.add(from, bytes);
  receive_answers(0, {});
}

uint64_t Structure::receive_answers(uint32_t count, std::span<const uint8_t> area) {
  pending_.insert(pending_.begin(), asking_.begin(), asking_.end());
  asking_.clear();
  return requests_.take_answers(count, area, arrived_);
}

ReadTerm Structure::reader(uint64_t holder) const {
  return [this, holder](const Term &term) {
    if (term.op != Term::kMember) return read_(term);
    uint64_t bits = 0;
    arrived_.read({holder + term.offset, holder + term.offset + term.bytes}, &bits);
    return bits;
  };
}

bool Structure::have(Range range) {
  const std::optional<Range> missing = arrived_.missing(range);
  if (missing) requests_.ask_for_bytes(*missing);
  return !missing;
}

// Each of these returns false if it has had to ask the lane.
bool Structure::visit(uint32_t index) {
  if (!pointers_[index].has_usage() && !classify(index)) return false;
  PointerArgument &pointer = pointers_[index];
  if (!pointer.needs_copy()) {
    search_in_place(index);
    return true;
  }
  if (pointer.is_output()) return true;
  while (const std::optional<Fetch> text = pointer.measure()) {
    if (!have(text->range)) return false;
    RecycledVector<uint8_t> bytes(text->range.size());
    arrived_.read(text->range, bytes.data());
    pointer.receive(text->range.begin, bytes);
  }
  // What is large goes straight into its copy later, as it takes round trips of its own anyway.
  bool has_all = true;
  for (const Range &part : pointer.parts()) has_all &= part.size() > kLargeCopyBytes || have(part);
  return (pointer.contract().layout.count == 0 || search_device(index)) && has_all;
}

bool Structure::classify(uint32_t index) {
  if (!locate(index)) return false;
  PointerArgument &pointer = pointers_[index];
  pointer.apply_contract(reader(links_[index].holder));
  if (pointer.needs_copy() && pointer.usage().extent == Extent::kObject &&
      !whole_objects_.contains(pointer.needed().end)) {
    if (whole_bytes_ + pointer.needed().size() > kMaxObjectBytes) {
      pointer.leave(kTooManyBytes);
    } else {
      whole_objects_.insert(pointer.needed().end);
      whole_bytes_ += pointer.needed().size();
    }
  }
  const bool is_translated = pointer.needs_copy() || pointer.host_address() != pointer.address();
  if (links_[index].is_held_in_place && is_translated && !std::exchange(translates_in_place_, true))
    pending_.insert(pending_.end(), cut_short_.begin(), cut_short_.end());
  return true;
}

// The test takes a system call, and a structure's nodes tend to share pages.
bool Structure::is_the_hosts(uint64_t address) {
  if (address / kPageBytes == unreadable_page_) return false;
  if (is_host_memory(address)) return true;
  unreadable_page_ = address / kPageBytes;
  return false;
}

bool Structure::locate(uint32_t index) {
  PointerArgument &pointer = pointers_[index];
  const Contract &contract = pointer.contract();
  const uint64_t address = pointer.address();
  if (const std::optional<wire::Location> location = requests_.location_of(address)) {
    pointer.set_location(*location);
    return true;
  }
  if (!site_.shape.answers_requests || contract.extent == Extent::kNone ||
      contract.extent == Extent::kAddress || bound_.find_global(address) != nullptr ||
      AllocationTable::instance().lookup(address) || is_the_hosts(address))
    return true;
  if (contract.extent == Extent::kBytes) {
    const uint64_t size = evaluate(bound_.image(), contract.size, reader(links_[index].holder));
    requests_.ask(address, size, contract.is_optional || size >> 32 != 0 ? 0 : HOSTRPC_ARG_EXACT);
  } else if (contract.extent == Extent::kObject) {
    requests_.ask(address, contract.layout.count != 0 ? contract.layout.size : kLikelyBytes,
                  HOSTRPC_ARG_OR_OBJECT);
  } else {
    requests_.ask(address, contract.extent == Extent::kPieces ? 0 : wire::staging_share(32), 0);
  }
  return false;
}

Elements Structure::pointed_element(const PointerArgument &pointer) const {
  const Layout layout = pointer.contract().layout;
  Range element{pointer.address(), pointer.address()};
  for (const Range &part : pointer.parts()) {
    if (part.reaches(element.begin))
      element.end = std::max(element.end, std::min(part.end, element.begin + layout.size));
  }
  return {site_.members, layout, element};
}

// A pointer with no count may be to any element of an array.
RecycledVector<Elements> Structure::all_elements(const PointerArgument &pointer) const {
  RecycledVector<Elements> all;
  const bool is_uncounted = pointer.usage().extent == Extent::kObject;
  if (pointer.contract().is_single) return all;
  for (const Range &part : pointer.parts()) {
    const Elements elements =
        Elements::within(site_.members, pointer.contract().layout, part, pointer.address());
    if (!is_uncounted || elements.count() <= kMostUncountedElements) all.push_back(elements);
  }
  return all;
}

// The element that is pointed to may have come ahead, and its pointers need not wait for the rest.
bool Structure::search_device(uint32_t index) {
  RecycledVector<Elements> wanted = all_elements(pointers_[index]);
  wanted.insert(wanted.begin(), pointed_element(pointers_[index]));
  bool has_all = true;
  for (const Elements &elements : wanted) {
    const bool has_these = searched_.contains(std::tuple(
                               elements.layout.first, elements.range.begin, elements.range.end)) ||
                           have(elements.range);
    if (has_these) search(index, {elements, false, true});
    has_all &= has_these;
  }
  return has_all;
}

void Structure::search_in_place(uint32_t index) {
  PointerArgument &pointer = pointers_[index];
  const Extent extent = pointer.usage().extent;
  if (pointer.contract().layout.count == 0 || pointer.twin() ||
      pointer.usage().access == Access::kWrite ||
      (extent != Extent::kObject && extent != Extent::kBytes && extent != Extent::kPieces))
    return;
  const std::optional<Range> allocation = AllocationTable::instance().find(pointer.address());
  if (!allocation) return;
  pointer.measure_in_place(*allocation, reader(links_[index].holder));
  RecycledVector<Elements> wanted = all_elements(pointer);
  wanted.insert(wanted.begin(), pointed_element(pointer));
  const bool is_counted = extent != Extent::kObject;
  Range hull =
      pointer.needed().size() <= kMostBytesSearched ? pointer.needed() : wanted.front().range;

  bool is_cut_short = false;
  for (Elements &elements : wanted) {
    Range &range = elements.range;
    hull = {std::min(hull.begin, range.begin), std::max(hull.end, range.end)};
    const bool is_new =
        !searched_.contains(std::tuple(elements.layout.first, range.begin, range.end));
    const uint64_t left = kMostBytesSearched - std::min(bytes_in_place_, kMostBytesSearched);
    if (is_new && !translates_in_place_ && range.size() > left) {
      is_cut_short = true;
      if (range.reaches(pointers_[index].address())) range.begin = pointers_[index].address();
      range.end = std::min(range.end, range.begin + left);
    }
    if (is_new) {
      bytes_in_place_ += range.size();
      arrived_.add(range.begin, {reinterpret_cast<const uint8_t *>(range.begin), range.size()});
    }
    search(index, {elements, true, is_counted || &elements == &wanted.front()});
  }
  if (is_cut_short) cut_short_.push_back(index);
  holders_in_place_.emplace_back(index, hull);
}

void Structure::search(uint32_t index, Search search) {
  const Range range = search.elements.range;
  if (range.size() == 0) return;
  const auto [known, is_new] = searched_.try_emplace(
      std::tuple(search.elements.layout.first, range.begin, range.end), searches_.size());
  if (is_new) searches_.push_back(search);
  searches_[known->second].is_written |= pointers_[index].usage().writes();
  if (!is_new) return;
  RecycledVector<uint8_t> bytes(range.size());
  arrived_.read(range, bytes.data());
  const uint32_t depth = links_[index].depth + 1;
  search.elements.for_each_pointer([&](const Member &member, uint64_t place, uint64_t holder) {
    const uint64_t address = word_at(&bytes[place - range.begin]);
    // A token may be a small number.
    const bool is_code = member.pointer.passing == Passing::kCode;
    if ((is_code ? bound_.function_for(address) == 0 : is_marker(address)) ||
        !followed_.emplace(place, &member).second)
      return;
    pending_.push_back(pointers_.size());
    links_.push_back({place, holder, depth, search.is_in_place});
    const PointerArgument &added = pointers_.emplace_back(bound_, site_, member, address);
    if (depth > kMostDepth) refuse_limit(added, kMostDepth, "levels");
    if (followed_.size() > kMostMembers) refuse_limit(added, kMostMembers, "pointers");
  });
}

// Kernels may be reading such a struct, so its pointers cannot be changed where they are. Whatever
// leads to it, or points into it, must then lead to its copy.
void Structure::copy_holders_in_place() {
  RecycledVector<Range> copied;
  for (const auto &[index, hull] : holders_in_place_) {
    pointers_[index].copy_in_place(hull);
    copied.push_back(hull);
  }
  merge_ranges(copied);
  for (PointerArgument &pointer : pointers_) {
    const Extent extent = pointer.usage().extent;
    const auto after = std::ranges::upper_bound(copied, pointer.address(), {}, &Range::begin);
    if (pointer.needs_copy() || extent == Extent::kNone || extent == Extent::kAhead ||
        extent == Extent::kAddress || extent == Extent::kKept || after == copied.begin() ||
        !std::prev(after)->reaches(pointer.address()))
      continue;
    Range bytes = *std::prev(after);
    const std::optional<Range> allocation = AllocationTable::instance().find(bytes.begin);
    if (!allocation) continue;
    // What follows the struct in its allocation comes too, if the pointer may be meant for that.
    const bool is_counted = extent == Extent::kBytes;
    const uint64_t room = allocation->end - pointer.address();
    if (!is_counted && pointer.address() == bytes.end && room != 0) continue;
    if (is_counted)
      bytes.end = std::max(bytes.end, pointer.address() + std::min(room, pointer.usage().size));
    pointer.copy_in_place(bytes);
  }
}

}  // namespace hostrpc
