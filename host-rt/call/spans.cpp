#include "host-rt/call/spans.h"

#include <algorithm>
#include <utility>

namespace hostrpc {
namespace {

// A pointer with no contract that stands just past another's object may be the end of a range, even
// if something else starts there. If only one of the two has a copy, the other needs one too.
void join_neighbours(std::span<PointerArgument> pointers) {
  const auto counts = [](const PointerArgument &pointer) {
    return pointer.usage().extent == Extent::kObject && !pointer.is_copied_in_place();
  };
  const auto lacks_copy = [&](const PointerArgument &pointer) {
    return counts(pointer) && !pointer.needs_copy();
  };
  if (std::ranges::none_of(pointers, lacks_copy)) return;
  RecycledVector<uint64_t> addresses;
  RecycledVector<uint64_t> ends;
  for (const PointerArgument &pointer : pointers) {
    if (!counts(pointer) || !pointer.needs_copy()) continue;
    addresses.push_back(pointer.address());
    if (const std::optional<Range> object = pointer.bounds()) ends.push_back(object->end);
  }
  if (addresses.empty()) return;
  std::ranges::sort(addresses);
  std::ranges::sort(ends);
  for (PointerArgument &pointer : pointers) {
    if (!lacks_copy(pointer)) continue;
    const std::optional<Range> object = pointer.bounds();
    const bool may_be_end =
        pointer.argument().passing != Passing::kConstant &&  // The compiler knew.
        std::ranges::binary_search(ends, pointer.address());
    if (may_be_end || (object && std::ranges::binary_search(addresses, object->end)))
      pointer.copy_with_neighbour();
  }
}

void fetch_shared_outputs(std::span<PointerArgument> pointers) {
  for (bool changed = true; std::exchange(changed, false);) {
    for (PointerArgument &output : pointers) {
      const auto shares = [&](const PointerArgument &other) {
        return &other != &output && other.needs_copy() && output.shares_memory_with(other);
      };
      if (!output.is_output() || std::ranges::none_of(pointers, shares)) continue;
      output.copy_both_ways();
      changed = true;
    }
  }
}

// An array of pointers that is used in place may reach further than it is searched.
bool may_leave_pointers_unseen(const PointerArgument &pointer) {
  if (pointer.needs_copy() || !pointer.may_be_pointer_array() || is_marker(pointer.address()))
    return false;
  const std::optional<Range> object = pointer.bounds();
  return !object || object->end - pointer.address() > kMostBytesSearched;
}

void close(Span &span) {
  if (span.least_trusted->borrower() != nullptr) span.lending = Lending::kClosed;
}

// A pointer that is not followed may still be compared with one into the same object that is.
uint32_t home_of_address(std::span<const Span> spans, uint64_t address) {
  const size_t after = std::ranges::upper_bound(spans, address, {},
                                                [](const Span &span) { return span.range.begin; }) -
                       spans.begin();
  const auto is_in = [&](size_t index, bool or_object) {
    if (index >= spans.size()) return false;
    const Span &span = spans[index];
    return (or_object ? span.object.value_or(span.range) : span.range).reaches(address);
  };
  if (is_in(after - 1, false) || is_in(after - 1, true)) return after - 1;
  return is_in(after, true) ? after : SpanPlan::kNone;
}

}  // namespace

void Span::add(const PointerArgument &pointer) {
  const Contract &contract = pointer.contract();
  range.end = std::max(range.end, pointer.needed().end);
  own_begin = std::min(own_begin, pointer.own_bytes().begin);
  alignment = std::max(alignment, pointer.alignment());
  object = pointer.bounds();
  writes |= pointer.usage().writes();
  may_change |= writes || contract.checks_access;
  has_exact_objects &= pointer.has_exact_object();
  gives_a_size |= pointer.gives_a_size();
  keeps_distances |= contract.keeps_distances;
  // Only a fault shows a read that goes past a view, and stays within its object.
  needs_own_pages |=
      !pointer.is_member() || pointer.own_bytes() != pointer.needed() ||
      (contract.lending != Lending::kTrusted && pointer.boundary() != Boundary::kObject);
  if (pointer.is_member() && (member == nullptr || pointer.usage().writes())) member = &pointer;
  if (contract.lending <= lending) return;
  lending = contract.lending;
  least_trusted = &pointer;
}

// Ranges that overlap share a copy, so aliased arguments stay aliased. So do ranges that touch, if
// a pointer just past one object may have been taken for the start of the next.
bool Span::is_joined_by(const PointerArgument &pointer) const {
  const uint64_t begin = pointer.needed().begin;
  if (begin < range.end) return true;
  if (pointer.is_copied_in_place() != is_in_place()) return false;
  if (begin == range.end && !(has_exact_objects && pointer.has_exact_object())) return true;
  return (keeps_distances || pointer.contract().keeps_distances) && object &&
         object == pointer.bounds();
}

SpanPlan plan_spans(std::span<PointerArgument> pointers) {
  join_neighbours(pointers);
  fetch_shared_outputs(pointers);
  RecycledVector<const PointerArgument *> fetched;
  for (const PointerArgument &pointer : pointers) {
    if (pointer.needs_copy() && !pointer.is_output()) fetched.push_back(&pointer);
  }
  std::ranges::sort(fetched, {},
                    [](const PointerArgument *pointer) { return pointer->needed().begin; });

  SpanPlan plan{{}, {}, RecycledVector<uint32_t>(pointers.size(), SpanPlan::kNone)};
  RecycledVector<Range> parts;
  for (auto next = fetched.begin(); next != fetched.end();) {
    const Range range = (*next)->needed();
    Span span{range, *next, *next, range.end};
    parts.clear();
    do {
      span.add(**next);
      parts.insert(parts.end(), (*next)->parts().begin(), (*next)->parts().end());
      plan.homes[*next - pointers.data()] = plan.spans.size();
      ++next;
    } while (next != fetched.end() && span.is_joined_by(**next));
    merge_ranges(parts);
    span.first_part = plan.parts.size();
    span.num_parts = parts.size();
    plan.parts.insert(plan.parts.end(), parts.begin(), parts.end());
    plan.spans.push_back(span);
  }

  if (std::ranges::any_of(pointers, may_leave_pointers_unseen))
    std::ranges::for_each(plan.spans, close);
  for (uint32_t index = 0; index < pointers.size(); ++index) {
    const PointerArgument &pointer = pointers[index];
    if (pointer.usage().extent != Extent::kAddress || pointer.twin()) continue;
    const uint32_t home = plan.homes[index] = home_of_address(plan.spans, pointer.address());
    if (home == SpanPlan::kNone) continue;
    Span &span = plan.spans[home];
    span.needs_own_pages = true;
    if (pointer.why_left() == nullptr || pointer.contract().lending == Lending::kClosed)
      close(span);
  }
  return plan;
}

}  // namespace hostrpc
