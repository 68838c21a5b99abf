// One pointer argument of one lane's call: what it points to, and which bytes the host needs.
#pragma once

#include <hostrpc/image.h>
#include <hostrpc/wire.h>

#include <optional>
#include <span>
#include <string_view>

#include "common/format/format.h"
#include "host-rt/base/recycling.h"
#include "host-rt/call/bound_image.h"
#include "host-rt/memory/allocation_table.h"

namespace hostrpc {

// Whether the host can use the memory in place. `near` is what the table of allocations has for it.
bool is_host_readable(uint64_t address, const std::optional<Allocation> &near);

// Without a contract the whole object crosses the bus on every call, so there is a limit.
constexpr uint64_t kMaxObjectBytes = 64 << 20;

struct Fetch {
  wire::Step step;
  Range range;
};

class PointerArgument {
 public:
  // `index` is its place among the call's values, and `staged` is what the lane sent ahead.
  PointerArgument(const BoundImage &bound, const CallSite &site, const CallArgument &argument,
                  uint32_t index, uint64_t address, const wire::Location &location,
                  std::span<const uint8_t> staged);

  uint32_t index() const { return index_; }
  uint64_t address() const { return address_; }
  const CallArgument &argument() const { return argument_; }
  const Contract &contract() const { return argument_.contract; }
  [[noreturn]] void refuse(const std::string &problem) const;

  // Classifies the pointer. Comes before everything below.
  void set_usage(const Usage &usage);
  bool has_usage() const { return usage_.has_value(); }
  const Usage &usage() const { return *usage_; }  // NOLINT(bugprone-unchecked-optional-access)

  // While a string's length is unknown, returns the next piece to ask the lane for.
  std::optional<Fetch> measure();
  // Likewise until peek() has `size` bytes, for what another argument's size depends on.
  std::optional<Fetch> read_ahead(uint64_t size) const;
  void receive(uint64_t from, std::span<const uint8_t> bytes);
  const uint8_t *peek() const;
  void forget() { origin_ = Origin::kAsIs; }

  // For a pointer with no contract. The first returns whether this one stands just past the other's
  // object, and so may be the end of a range even if something else starts there.
  bool may_end(const PointerArgument &other) const;
  void copy_with_neighbour();

  // The rest is valid once measure() has returned nothing.
  bool needs_copy() const { return origin_ == Origin::kDevice; }
  bool read_only() const { return read_only_; }
  Range needed() const { return needed_; }

  // An output is not fetched, unless it shares memory with another argument.
  bool is_output() const { return needs_copy() && usage().access == Access::kWrite; }
  bool shares_memory_with(const PointerArgument &other) const;
  void copy_both_ways();
  // Of pinned and managed memory too.
  std::optional<Range> bounds() const;
  // From the pointer to the end of its object, if that is known.
  uint64_t room() const { return object_ ? object_->end - address_ : Usage::kUnbounded; }

  // What has arrived already, from device address `from` on.
  std::span<const uint8_t> known_bytes(uint64_t from) const;
  // For a pointer that needs no copy.
  uint64_t host_address() const;
  std::string_view text() const;
  // After the call: shows the kernel what the function did to the original of a host-owned result.
  void refresh_twin() const;
  // The original of a constant or of a host-owned result, and the device's address for one in it.
  std::optional<Range> twin() const;
  std::optional<uint64_t> twin_to_device(uint64_t host_address) const;

 private:
  enum class Origin : uint8_t { kAsIs, kTwin, kDevice };

  void classify();
  void classify_host_pointer();
  void use_constant(uint32_t constant, uint64_t device_base);
  void include_end_of_neighbour();
  bool ends_text(std::span<const uint8_t> character);
  Range whole_object() const;
  Range sized_range() const;
  Range output_range() const;

  const BoundImage *bound_;
  const CallSite *site_;
  CallArgument argument_;
  uint32_t index_;
  uint64_t address_;
  bool on_device_;
  bool read_only_;
  Origin origin_ = Origin::kAsIs;
  std::optional<Usage> usage_;
  std::optional<Range> object_;
  uint64_t twin_ = 0;  // The host's address for the start of `object_`.
  uint64_t known_from_;
  RecycledVector<uint8_t> known_;
  Range needed_;
  bool measured_ = true;
  bool in_number_ = false;
};

}  // namespace hostrpc
