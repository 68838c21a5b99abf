// The bounce buffers for the device memory that one lane's call uses.
#pragma once

#include <span>

#include "host-rt/base/recycling.h"
#include "host-rt/call/bounce_buffer.h"
#include "host-rt/call/pointer_argument.h"
#include "host-rt/call/received_call.h"

namespace hostrpc {

// Copies above this are made for one lane at a time on each service thread, which bounds the host's
// memory however many threads call.
constexpr uint64_t kLargeCopyBytes = 16 << 10;

class Copies {
 public:
  // The pointers have been measured, and stay where they are from here on.
  void plan(std::span<PointerArgument> pointers, const Sender &sender, int device);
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

  // These follow the call. `written` is what the pointer's contract says, if it says so.
  void check(const PointerArgument &pointer, std::optional<uint64_t> written);
  bool has_changed(const PointerArgument &pointer) const;
  RecycledVector<const View *> views() const;
  void translate_stored_pointers(const PointerArgument &pointer, const ToDevice &to_device);
  // Ends the loan, and logs the changes.
  void take_back();

  // Returns the write that must be confirmed before the first patch is taken, if any.
  WriteLog::Handle await_earlier_writes();
  bool has_patches();
  wire::Patch take_patch();

 private:
  // The pointers that share one fetched buffer.
  struct Span {
    Range range;
    const PointerArgument *first;
    const PointerArgument *least_trusted;
    uint64_t own_begin;  // See PointerArgument::own_bytes().
    uint64_t alignment;
    bool may_change = false;
    bool gives_a_size = false;
    bool has_exact_objects = true;
    Lending lending = Lending::kTrusted;

    bool is_joined_by(const PointerArgument &pointer) const;
    void add(const PointerArgument &pointer);
  };

  void join_neighbours();
  void fetch_shared_outputs();
  bool may_leave_pointers_unseen() const;
  const PointerArgument *sibling_of(const PointerArgument &pointer) const;
  Placement placement_of(const Span &span) const;
  size_t span_of(const PointerArgument &pointer) const;
  size_t output_of(const PointerArgument &pointer) const;
  void check_output(const PointerArgument &pointer, std::optional<uint64_t> written);
  bool is_written_through_another(const PointerArgument &pointer) const;
  void log(wire::Scope scope, const WriteLog::Handle &write);

  std::span<PointerArgument> pointers_;
  Sender sender_;
  int device_ = 0;
  RecycledVector<Span> spans_;  // One for each fetched buffer. Disjoint and sorted.
  RecycledVector<FetchedBuffer> fetched_;
  RecycledVector<std::pair<const PointerArgument *, OutputBuffer>> outputs_;
  // After take_back():
  RecycledVector<WriteLog::Handle> changes_;  // Of the fetched buffers.
  size_t next_patch_ = 0;                     // Of the last of those.
  RecycledVector<WriteLog::Handle> logged_;   // Until they are delivered.
  bool is_leaving_ = false;
};

}  // namespace hostrpc
