// Classifies a pointer that a kernel has passed: whose memory it points to, and into which object.
#pragma once

#include <optional>

#include "common/format/format.h"
#include "host-rt/call/bound_image.h"

namespace hostrpc {

// Whether the address is null, or a marker such as (void *)1 or MAP_FAILED.
inline bool is_marker(uint64_t address) { return address + kPageBytes < 2 * kPageBytes; }

struct Target {
  enum Kind : uint8_t {
    kAsIs,        // The host uses the pointer itself: host, pinned or managed memory, or a marker.
    kConstant,    // A constant, of which the host's image has a twin.
    kHostResult,  // The copy of a host-owned result, whose twin is the original.
    kDevice,      // Memory that only the device can read.
  };

  // With `may_be_end`, a pointer just past an object belongs to that object.
  static Target of(const BoundImage &bound, uint64_t address, const wire::Location &location,
                   bool may_be_end = false) {
    if (is_marker(address)) return {};
    // A pointer to the object's end may be to something that the lane does not know, such as a
    // va_list's arguments.
    const Range object{location.base, location.base + location.size};
    if (location.base != 0 && (may_be_end || address != object.end))
      return {kDevice, location.read_only, object};
    return look_up(bound, address, location, may_be_end);
  }
  // Classifies a pointer for which the lane has named no object.
  static Target look_up(const BoundImage &bound, uint64_t address, const wire::Location &location,
                        bool may_be_end);
  // For a pointer of which only the address matters: finds its twin, or else leaves it as it is.
  static Target of_address(const BoundImage &bound, uint64_t address);
  // A token's twin is its host function.
  static Target of_code(const BoundImage &bound, uint64_t address);
  static Target of_constant(const ConstantBytes &constant, uint64_t device_base) {
    return {kConstant, false, Range{device_base, device_base + constant.size},
            reinterpret_cast<uint64_t>(constant.bytes)};
  }

  bool has_twin() const { return kind == kConstant || kind == kHostResult; }
  // Returns what the host uses for a pointer that needs no copy.
  uint64_t host_address(uint64_t address) const {
    return has_twin() && object ? twin + (address - object->begin) : address;
  }
  // Returns the bytes from the pointer to the end of its object, or kUnbounded if that is unknown.
  uint64_t room(uint64_t address) const {
    return object ? object->end - address : Usage::kUnbounded;
  }

  Kind kind = kAsIs;
  bool read_only = false;
  std::optional<Range> object = std::nullopt;
  uint64_t twin = 0;  // The host's address for the start of `object`.
};

}  // namespace hostrpc
