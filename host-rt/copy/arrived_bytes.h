// The device's bytes that have reached the host during one call, by their addresses.
#pragma once

#include <optional>
#include <span>

#include "host-rt/base/address_map.h"
#include "host-rt/base/address_space.h"

namespace hostrpc {

class ArrivedBytes {
 public:
  explicit ArrivedBytes(Arena &arena) : arena_(arena), blocks_(arena) {}

  // A byte keeps the value with which it first came, so what was decided from it stays true.
  void add(uint64_t from, std::span<const uint8_t> bytes);
  uint64_t size() const { return size_; }

  // Some of the bytes from the address on, or none if that one has not come.
  std::span<const uint8_t> from(uint64_t address) const;
  // The range from its first missing byte on.
  std::optional<Range> missing(Range range) const;
  // A missing byte, and all after it, are left as they are.
  void read(Range range, void *to) const;

 private:
  Arena &arena_;
  AddressMap<std::span<const uint8_t>> blocks_;  // No two overlap.
  uint64_t size_ = 0;
};

}  // namespace hostrpc
