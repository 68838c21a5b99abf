// Host memory that stands in for a range of device memory, for the length of one call.
#pragma once

#include <hostrpc/wire.h>

#include <cstring>
#include <functional>
#include <memory>
#include <optional>

#include "host-rt/base/address_space.h"

namespace hostrpc {

// Gives the device's address for one that points into a stand-in.
struct ToDevice {
  Range candidates;  // Holds every such address. Most of a large buffer's words are far outside it.
  std::function<std::optional<uint64_t>(uint64_t)> translate;
};

// Calls `visit` for each place in the range that may hold a pointer. In a small one, which may be a
// packed struct, that is any byte.
template <typename Visit>
void for_each_pointer_place(Range range, Visit visit) {
  constexpr uint64_t kSmall = 512;
  if (range.size() > kSmall) return for_each_word(range, visit);
  for (uint64_t at = range.begin; at + sizeof(uint64_t) <= range.end; ++at) visit(at);
}

class StandIn {
 public:
  // Up to this, memory is used again, as fresh pages cost more than the copy.
  static constexpr uint64_t kMostReusedBytes = 8 << 20;

  // Above `most_reused` the memory is mapped, so it starts as zeros and costs nothing until it is
  // touched. Throws std::bad_alloc.
  explicit StandIn(Range device, uint64_t most_reused = kMostReusedBytes);

  const Range &device() const { return device_; }
  Range host() const { return {to_host(device_.begin), to_host(device_.end)}; }
  uint64_t to_host(uint64_t address) const { return reinterpret_cast<uint64_t>(at(address)); }

  // For an address in it or near it, as a function may step outside the bytes that it reads.
  std::optional<uint64_t> to_device(uint64_t host_address) const;

  // Whether the function wrote just before or after the range.
  bool overrun() const;

 protected:
  // Keeps the device's alignment, and lets a whole patch be read around any byte of the range.
  static constexpr uint64_t kMargin = wire::kGuardBytes;

  uint8_t *at(uint64_t address) const {
    return start_ + static_cast<int64_t>(address - device_.begin);
  }
  void translate_word(uint64_t address, const ToDevice &to_device) {
    uint64_t word = 0;
    std::memcpy(&word, at(address), sizeof word);
    if (word - to_device.candidates.begin > to_device.candidates.size()) return;
    word = to_device.translate(word).value_or(word);
    std::memcpy(at(address), &word, sizeof word);
  }

 private:
  struct Release {
    uint64_t size;
    bool is_mapped;
    void operator()(uint8_t *storage) const;
  };

  Range device_;
  std::unique_ptr<uint8_t, Release> storage_;
  uint8_t *start_;
};

}  // namespace hostrpc
