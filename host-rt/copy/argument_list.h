// Turns a device va_list into a host one. On the device it points at the arguments, each at its
// own alignment or packed; their types are known only from the format.
#pragma once

#include <cstdarg>
#include <span>

#include "common/format/format.h"
#include "host-rt/base/recycling.h"

namespace hostrpc {

class ArgumentList : public Recycled {
 public:
  // `address` is the device's va_list, which may have been advanced.
  ArgumentList(uint64_t address, Format family, std::string_view format, bool is_packed);

  uint64_t device_bytes() const;
  RecycledVector<uint64_t> decode(std::span<const uint8_t> bytes) const;

  // Returns what to pass as a va_list. It is valid while this object stays where it is.
  uint64_t build(std::span<const uint64_t> values);

 private:
  uint64_t place_of(ListValue type, uint64_t earliest) const;

  uint64_t address_;
  bool is_packed_;
  RecycledVector<ListValue> types_;
  RecycledVector<long double> stack_;  // For its alignment.
  va_list list_{};
};

}  // namespace hostrpc
