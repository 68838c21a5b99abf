// Turns a device va_list into a host one. On the device it points at the arguments, each at its
// own alignment; their types are known only from the format.
#pragma once

#include <cstdarg>
#include <span>
#include <vector>

#include "format/format.h"

namespace hostrpc {

class ArgumentList {
 public:
  // `address` is the device's va_list, which may have been advanced.
  ArgumentList(uint64_t address, std::vector<ListValue> types)
      : address_(address), types_(std::move(types)) {}

  uint64_t device_bytes() const;
  std::vector<uint64_t> decode(std::span<const uint8_t> bytes) const;

  // Returns what to pass as a va_list. It is valid while this object stays where it is.
  uint64_t build(std::span<const uint64_t> values);

 private:
  uint64_t address_;
  std::vector<ListValue> types_;
  std::vector<long double> stack_;  // For its alignment.
  va_list list_{};
};

}  // namespace hostrpc
