// The bounce buffers for the device memory that one lane's call uses.
#pragma once

#include <span>

#include "host-rt/base/recycling.h"
#include "host-rt/call/bounce_buffer.h"
#include "host-rt/call/pointer_argument.h"

namespace hostrpc {

class Copies {
 public:
  // The pointers have been measured, and stay where they are from here on.
  void plan(std::span<PointerArgument> pointers);
  uint64_t size() const;

  // Returns what to ask the lane for, until it has it all; the answers go to receive().
  std::optional<Fetch> fill();
  void receive(std::span<const uint8_t> bytes) { fetched_.back().append(bytes); }

  // Runs just before the call, and returns the pointer that the function gets.
  uint64_t prepare(const PointerArgument &pointer);
  Range host_range(const PointerArgument &pointer);

  // These follow the call. `written` is what the pointer's contract says, if it says so.
  void check(const PointerArgument &pointer, std::optional<uint64_t> written);
  void translate_stored_pointers(const PointerArgument &pointer);
  std::optional<uint64_t> to_device(uint64_t host_address) const;

  bool has_patches();
  wire::Patch take_patch();

 private:
  void join_neighbours();
  void fetch_shared_outputs();
  FetchedBuffer &fetched_of(const PointerArgument &pointer);
  OutputBuffer &output_of(const PointerArgument &pointer);
  void check_output(const PointerArgument &pointer, std::optional<uint64_t> written);
  Range span_of_host_addresses() const;
  void translate_in_place(const PointerArgument &pointer) const;
  bool may_show_kernel_a_twin(const PointerArgument &pointer) const;
  bool is_in_twin(uint64_t host_address) const;
  void note_earlier_twin_pointers(const PointerArgument &pointer);
  std::optional<uint64_t> buffer_to_device(uint64_t host_address) const;
  bool is_written_through_another(const PointerArgument &pointer) const;

  std::span<PointerArgument> pointers_;
  RecycledVector<Range> ranges_;  // One for each fetched buffer. Disjoint and sorted.
  RecycledVector<FetchedBuffer> fetched_;
  RecycledVector<std::pair<const PointerArgument *, OutputBuffer>> outputs_;
  // The place and value of each pointer into a twin that was there before the call.
  RecycledVector<std::pair<uint64_t, uint64_t>> earlier_twin_pointers_;
};

}  // namespace hostrpc
