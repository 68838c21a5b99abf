// Which of a call's pointers share a copy.
#pragma once

#include "host-rt/call/pointer_argument.h"

namespace hostrpc {

// A range of device memory that has one place on the host.
struct Span {
  Range range;
  const PointerArgument *first;
  const PointerArgument *least_trusted;
  uint64_t own_begin;  // See PointerArgument::own_bytes().
  uint64_t alignment = 1;
  std::optional<Range> object = {};  // That of its last pointer.
  // Its run of SpanPlan::parts. What lies between those is neither fetched nor written back.
  uint32_t first_part = 0;
  uint32_t num_parts = 0;
  Lending lending = Lending::kTrusted;
  bool writes = false;
  bool may_change = false;
  bool gives_a_size = false;
  bool has_exact_objects = true;
  bool keeps_distances = false;
  bool needs_own_pages = false;
  const PointerArgument *member = nullptr;  // One of its members, which writes if any does.

  bool is_in_place() const { return first->is_copied_in_place(); }
  bool is_joined_by(const PointerArgument &pointer) const;
  void add(const PointerArgument &pointer);
};

struct SpanPlan {
  static constexpr uint32_t kNone = UINT32_MAX;

  RecycledVector<Span> spans;      // Disjoint and sorted.
  RecycledVector<Range> parts;     // Likewise.
  RecycledVector<uint32_t> homes;  // For each pointer, the span whose addresses it gets, if any.
};

// The pointers have been measured. Some that needed no copy may now get one, and some outputs are
// now fetched.
SpanPlan plan_spans(std::span<PointerArgument> pointers);

}  // namespace hostrpc
