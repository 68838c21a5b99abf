#include "host-rt/copy/argument_list.h"

#include <bit>
#include <cstring>

namespace hostrpc {
namespace {

// The device's long double is a double.
uint64_t device_size(ListValue type) {
  return type == ListValue::kInt ? sizeof(int) : sizeof(uint64_t);
}

uint64_t aligned(uint64_t address, uint64_t alignment) {
  return (address + alignment - 1) / alignment * alignment;
}

#ifndef __x86_64__
#error "va_list is built for the x86-64 System V ABI"
#endif

// With the registers used up, every argument comes from the stack.
struct HostList {
  uint32_t integer_offset = 48;
  uint32_t float_offset = 176;
  void *stack;
  void *registers = nullptr;
};
static_assert(sizeof(HostList) == sizeof(va_list));

}  // namespace

ArgumentList::ArgumentList(uint64_t address, Format family, std::string_view format, bool is_packed)
    : address_(address), is_packed_(is_packed), types_(count_list_values(family, format)) {
  find_list_values(family, format, types_);
}

uint64_t ArgumentList::place_of(ListValue type, uint64_t earliest) const {
  return aligned(earliest, is_packed_ ? sizeof(int) : device_size(type));
}

uint64_t ArgumentList::device_bytes() const {
  uint64_t end = address_;
  for (const ListValue type : types_) end = place_of(type, end) + device_size(type);
  return end - address_;
}

RecycledVector<uint64_t> ArgumentList::decode(std::span<const uint8_t> bytes) const {
  RecycledVector<uint64_t> values;
  uint64_t next = address_;
  for (const ListValue type : types_) {
    next = place_of(type, next);
    std::memcpy(&values.emplace_back(), &bytes[next - address_], device_size(type));
    next += device_size(type);
  }
  return values;
}

uint64_t ArgumentList::build(std::span<const uint64_t> values) {
  stack_.resize(values.size() + 1);
  auto *stack = reinterpret_cast<uint8_t *>(stack_.data());
  uint64_t used = 0;
  const auto push = [&](auto value) {
    used = aligned(used, sizeof value);
    std::memcpy(stack + used, &value, sizeof value);
    used += sizeof value;
  };
  for (size_t i = 0; i < values.size(); ++i) {
    if (types_[i] == ListValue::kLongDouble) {
      push(static_cast<long double>(std::bit_cast<double>(values[i])));
    } else {
      push(values[i]);
    }
  }
  const HostList list{.stack = stack};
  std::memcpy(list_, &list, sizeof list);
  return reinterpret_cast<uint64_t>(list_);
}

}  // namespace hostrpc
