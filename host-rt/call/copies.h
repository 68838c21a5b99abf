// The stand-ins for the device memory that one lane's call uses.
#pragma once

#include <span>

#include "host-rt/base/recycling.h"
#include "host-rt/call/output.h"
#include "host-rt/call/pointer_argument.h"
#include "host-rt/call/region.h"

namespace hostrpc {

class Copies {
 public:
  // The pointers have been measured, and stay where they are from here on.
  void plan(std::span<PointerArgument> pointers);
  uint64_t size() const;

  // Returns what to ask the lane for, until it has it all; the answers go to receive().
  std::optional<Fetch> fill();
  void receive(std::span<const uint8_t> bytes) { regions_.back().append(bytes); }

  // Just before the call. Returns the pointer that the function gets.
  uint64_t prepare(const PointerArgument &pointer);
  Range host_range(const PointerArgument &pointer);

  // After the call. `written` is what the pointer's contract says, if it says so.
  void check(const PointerArgument &pointer, std::optional<uint64_t> written);
  void translate_stored_pointers(const PointerArgument &pointer);
  std::optional<uint64_t> to_device(uint64_t host_address) const;

  bool has_patches();
  wire::Patch take_patch();

 private:
  void join_neighbours();
  void fetch_shared_outputs();
  Region &region_of(const PointerArgument &pointer);
  Output &output_of(const PointerArgument &pointer);
  void check_output(const PointerArgument &pointer, std::optional<uint64_t> written);
  Range span_of_host_addresses() const;
  void translate_in_place(const PointerArgument &pointer) const;
  std::optional<uint64_t> stand_in_to_device(uint64_t host_address) const;
  bool is_written_through_another(const PointerArgument &pointer) const;

  std::span<PointerArgument> pointers_;
  RecycledVector<Range> ranges_;  // Of the regions. Disjoint and sorted.
  RecycledVector<Region> regions_;
  RecycledVector<std::pair<const PointerArgument *, Output>> outputs_;
};

}  // namespace hostrpc
