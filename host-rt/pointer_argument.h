// One pointer argument of one lane's call: what it points to, and which bytes the host needs.
#pragma once

#include <hostrpc/image.h>
#include <hostrpc/wire.h>

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "host-rt/allocation_table.h"
#include "host-rt/bound_image.h"
#include "host-rt/format.h"

namespace hostrpc {

// Without a contract the whole object crosses the bus on every call, so there is a limit.
constexpr uint64_t kMaxObjectBytes = 64 << 20;

struct Fetch {
  wire::Step step;
  Range range;
};

class PointerArgument {
 public:
  // `staged` is what the lane sent ahead.
  PointerArgument(const BoundImage &bound, const CallSite &site, uint32_t index, uint64_t address,
                  const wire::Location &location, std::span<const uint8_t> staged);

  uint32_t index() const { return index_; }
  uint64_t address() const { return address_; }

  // Classifies the pointer. Comes before everything below.
  void set_use(const FormatUse &use);
  const FormatUse &use() const { return use_; }

  // While a string's length is unknown, returns the next piece to ask the lane for.
  std::optional<Fetch> measure();
  void receive_text(std::span<const uint8_t> bytes);

  // For a pointer with no contract. The first returns whether this one stands just past the other's
  // object, and so may be the end of a range even if something else starts there.
  bool may_end(const PointerArgument &other) const;
  void copy_with_neighbour();

  // The rest is valid once measure() has returned nothing.
  bool needs_copy() const { return origin_ == Origin::kDevice; }
  bool read_only() const { return read_only_; }
  Range needed() const { return needed_; }
  // What has arrived already, from device address `from` on.
  std::span<const uint8_t> known_bytes(uint64_t from) const;
  // For a pointer that needs no copy.
  uint64_t host_address() const;
  std::string_view text() const;
  // Maps an address in the host's twin of a constant back to the device's.
  std::optional<uint64_t> constant_to_device(uint64_t host_address) const;

 private:
  enum class Origin : uint8_t { kAsIs, kConstant, kDevice };

  void classify();
  void use_constant(uint32_t constant, uint64_t device_base);
  std::optional<Range> bounds() const;
  Range whole_object() const;
  Range sized_range() const;

  const BoundImage *bound_;
  const CallSite *site_;
  uint32_t index_;
  uint64_t address_;
  bool on_device_;
  bool read_only_;
  Origin origin_ = Origin::kAsIs;
  FormatUse use_;
  std::optional<Range> object_;
  const char *constant_ = nullptr;  // The host's twin of `object_`.
  uint64_t known_from_;
  std::vector<uint8_t> known_;
  Range needed_;
  bool measured_ = true;
};

}  // namespace hostrpc
