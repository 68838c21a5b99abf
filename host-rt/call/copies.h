// The bounce buffers for the device memory that one lane's call uses.
#pragma once

#include <span>

#include "host-rt/base/recycling.h"
#include "host-rt/call/received_call.h"
#include "host-rt/call/spans.h"
#include "host-rt/copy/arrived_bytes.h"
#include "host-rt/copy/bounce_buffer.h"

namespace hostrpc {

// Copies above this are made for one lane at a time on each service thread, which bounds the host's
// memory however many threads call.
constexpr uint64_t kLargeCopyBytes = 16 << 10;

// Each object with pages of its own takes two of the 65,530 mappings that Linux allows a process.
constexpr size_t kMostMappedObjects = 20'000;

class Copies {
 public:
  // The pointers have been measured, and stay where they are from here on. `arrived` may be null.
  void plan(std::span<PointerArgument> pointers, const ArrivedBytes *arrived, const Sender &sender,
            int device);
  uint64_t size() const;

  // Returns what to ask the lane for, until it has it all; the answers go to receive().
  std::optional<Fetch> fill();
  void receive(std::span<const uint8_t> bytes) { fetched_.back().append(bytes); }

  // These run just before the call, in this order.
  RecycledVector<WriteLog::Claim::Use> uses() const;
  WriteLog::Missed catch_up();
  void lend();
  // Returns the pointer that the function gets.
  uint64_t host_address(const PointerArgument &pointer) const;
  // Null for a pointer that has no copy.
  const View *view_of(const PointerArgument &pointer) const;
  // The byte at a device address, as it was fetched and as the function has it. Null if it has no
  // copy.
  uint8_t *fetched_at(uint64_t address) const;
  uint8_t *lent_at(uint64_t address) const;
  // The arguments' copies, and then each of those that only members have.
  RecycledVector<CopiedArgument> describe() const;

  // These follow the call. `written` is what the pointer's contract says, if it says so.
  void check(const PointerArgument &pointer, std::optional<uint64_t> written);
  void check_members() const;
  std::span<const Span> spans() const { return plan_.spans; }
  std::span<const View> views() const { return views_; }
  RecycledVector<const View *> output_views() const;
  // For the words that the function has changed.
  void translate_stored_pointers(Range range, const ToDevice &to_device) const;
  void translate_stored_pointers(const PointerArgument &pointer, const ToDevice &to_device);
  // Ends the loan, and logs the changes.
  void take_back();

  // Returns the write that must be confirmed before the first patch is taken, if any.
  WriteLog::Handle await_earlier_writes();
  bool has_patches();
  wire::Patch take_patch();

 private:
  bool is_shared(const Span &span) const { return sender_.shares(span.first->scope()); }
  OwnedRange place_of(const Span &span, Range range) const {
    return sender_.place_of(span.first->scope(), range);
  }
  std::span<FetchedBuffer> parts_of(const Span &span) {
    return std::span(fetched_).subspan(span.first_part, span.num_parts);
  }
  const Span *home_of(const PointerArgument &pointer) const;
  const FetchedBuffer *part_at(uint64_t address) const;
  const FetchedBuffer *part_with(uint64_t address) const;
  template <typename Visit>
  void for_each_part(Range range, Visit visit) const;
  Placement placement_of(const Span &span) const;
  void lend_spans();
  void pack(std::span<const uint32_t> spans);
  size_t output_of(const PointerArgument &pointer) const;
  void check_output(const PointerArgument &pointer, std::optional<uint64_t> written);
  bool has_changed(Range range) const;
  bool is_written_through_another(const PointerArgument &pointer) const;
  void log(wire::Scope scope, const WriteLog::Handle &write);

  std::span<PointerArgument> pointers_;
  std::span<const PointerArgument> arguments_;  // The first of those, which are no members.
  const ArrivedBytes *arrived_ = nullptr;
  Sender sender_;
  int device_ = 0;
  SpanPlan plan_;
  RecycledVector<FetchedBuffer> fetched_;  // One for each of the plan's parts.
  size_t next_span_ = 0;                   // The one that is being filled.
  RecycledVector<std::pair<const PointerArgument *, OutputBuffer>> outputs_;
  // After lend():
  RecycledVector<View> views_;  // One for each span.
  RecycledVector<BounceBuffer> pages_;
  GuardedPages packed_;
  // After take_back():
  RecycledVector<WriteLog::Handle> changes_;  // Of the fetched buffers.
  size_t next_patch_ = 0;                     // Of the last of those.
  RecycledVector<WriteLog::Handle> logged_;   // Until they are delivered.
  bool is_leaving_ = false;
};

}  // namespace hostrpc
