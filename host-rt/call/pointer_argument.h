// One pointer in one lane's call, an argument or a member of one: what it points to, and which
// bytes the host needs.
#pragma once

#include <hostrpc/image.h>
#include <hostrpc/wire.h>

#include <optional>
#include <span>
#include <string_view>

#include "common/format/format.h"
#include "host-rt/base/recycling.h"
#include "host-rt/call/formula.h"
#include "host-rt/call/target.h"
#include "host-rt/copy/faults.h"

namespace hostrpc {

// Without a contract the whole object crosses the bus on every call, so there is a limit.
constexpr uint64_t kMaxObjectBytes = 64 << 20;

// Likewise for the search for stored pointers in pinned or managed memory.
constexpr uint64_t kMostBytesSearched = 16 << 10;

struct Fetch {
  wire::Step step;
  Range range;
  std::span<const wire::Request> requests = {};  // With Step::kAnswer, in place of the range.
};

class PointerArgument {
 public:
  // `index` is its place among the call's values, and `staged` is what the lane sent ahead. The
  // site and the argument must outlive it.
  PointerArgument(const BoundImage &bound, const CallSite &site, const CallArgument &argument,
                  uint32_t index, uint64_t address, const wire::Location &location,
                  std::span<const uint8_t> staged);
  PointerArgument(const BoundImage &bound, const CallSite &site, const Member &member,
                  uint64_t address);

  uint32_t index() const { return index_; }
  bool is_member() const { return is_member_; }
  uint64_t address() const { return address_; }
  const CallArgument &argument() const { return *argument_; }
  const Contract &contract() const { return argument_->contract; }
  [[noreturn]] void refuse(const std::string &problem) const;

  // Keeps what the fast path found before it gave up.
  void set_target(const Target &target) {
    target_ = target;
    is_classified_ = true;
  }
  const wire::Location &location() const { return location_; }
  void set_location(const wire::Location &location) { location_ = location; }
  // One of these two classifies the pointer, if need be, and comes before everything below.
  void set_usage(const Usage &usage);
  void apply_contract(const ReadTerm &read);
  bool has_usage() const { return usage_.has_value(); }
  const Usage &usage() const { return *usage_; }  // NOLINT(bugprone-unchecked-optional-access)

  // While a string's length is unknown, returns the next piece to ask the lane for.
  std::optional<Fetch> measure();
  // Returns pieces to ask for until peek() has `size` bytes, for what another argument's size
  // depends on.
  std::optional<Fetch> read_ahead(uint64_t size);
  void receive(uint64_t from, std::span<const uint8_t> bytes);
  const uint8_t *peek() const;
  void forget() { target_.kind = Target::kAsIs; }

  void copy_with_neighbour();

  // An optional pointer that can have no copy stays the device's. `problem` explains a use of it.
  void leave(const char *problem);
  const char *why_left() const { return why_left_; }

  // Sets needed() for a pointer into pinned or managed memory, which is used in place.
  void measure_in_place(Range allocation, const ReadTerm &read);
  // Then gives the function a copy after all, which the host makes and writes back by itself.
  void copy_in_place(Range bytes);
  bool is_copied_in_place() const { return is_copied_in_place_; }

  // The rest is valid once measure() has returned nothing.
  bool needs_copy() const { return target_.kind == Target::kDevice; }
  bool read_only() const { return target_.read_only; }
  Range needed() const { return needed_; }
  // The parts of that which the function may use, in order.
  std::span<const Range> parts() const {
    return parts_.empty() ? std::span(&needed_, 1) : std::span(parts_);
  }
  // needed(), less the end of a neighbouring object that comes along just in case.
  Range own_bytes() const { return {needed_.begin + bytes_of_neighbour_, needed_.end}; }
  // Whether the lane has named the object, and so any neighbour that the pointer may belong to.
  bool has_exact_object() const { return usage().extent == Extent::kObject && location_.base != 0; }
  wire::Scope scope() const { return location_.scope; }
  uint64_t alignment() const;
  // Whether the size of a copy depends on this pointer's bytes.
  bool gives_a_size() const { return gives_a_size_; }
  // What the bytes end with, for a message about an access beyond them.
  Boundary boundary() const;
  // Whether this is a T ** with no contract, through which the function may store any number of
  // pointers.
  bool may_be_pointer_array() const {
    return usage().extent == Extent::kObject && usage().writes() &&
           usage().size == sizeof(void *) && argument_->number != CallArgument::kThis &&
           !is_member_;
  }
  // See BoundSite::borrowers. Null for a pointer in a va_list.
  const char *borrower() const;

  // Warns, once for each function and argument, if a large object is copied for want of a contract.
  void report_large_copy() const;

  // An output is not fetched, unless it shares memory with another argument.
  bool is_output() const {
    return needs_copy() && usage().access == Access::kWrite && !is_copied_in_place_;
  }
  bool shares_memory_with(const PointerArgument &other) const;
  void copy_both_ways();
  // Returns the object pointed into, even in pinned or managed memory.
  std::optional<Range> bounds() const;
  uint64_t room() const { return target_.room(address_); }

  // What has arrived already, from device address `from` on.
  std::span<const uint8_t> known_bytes(uint64_t from) const;
  uint64_t known_from() const { return known_from_; }
  uint64_t host_address() const { return target_.host_address(address_) | poison_; }
  std::string_view text() const;
  // After the call: shows the kernel what the function did to the original of a host-owned result.
  void refresh_twin() const;
  // The original of a constant or of a host-owned result.
  std::optional<Range> twin() const;

 private:
  void pass_address();
  void include_end_of_neighbour();
  bool ends_text(std::span<const uint8_t> character);
  std::optional<Range> object_before() const;
  void choose_bytes(Usage &usage);
  void choose_pieces(const ReadTerm &read);
  void add_slack(Range object);
  Range whole_object() const;
  Range sized_range() const;
  Range output_range() const;

  const BoundImage *bound_;
  const CallSite *site_;
  const CallArgument *argument_;
  uint32_t index_;
  uint64_t address_;
  wire::Location location_;
  Target target_;
  bool is_classified_ = false;
  std::optional<Usage> usage_;
  uint64_t known_from_;
  RecycledVector<uint8_t> known_;
  Range needed_;
  RecycledVector<Range> parts_;  // Empty for all of `needed_`.
  const char *why_left_ = nullptr;
  uint64_t poison_ = 0;
  bool is_member_ = false;
  bool is_copied_in_place_ = false;
  bool measured_ = true;
  bool in_number_ = false;
  bool gives_a_size_ = false;
  uint64_t bytes_of_neighbour_ = 0;
};

}  // namespace hostrpc
