// Host memory that takes the place of a range of device memory, for the length of one call.
#pragma once

#include <hostrpc/wire.h>

#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "host-rt/base/address_space.h"
#include "host-rt/base/recycling.h"

namespace hostrpc {

// Gives the device's address for one that points into a bounce buffer.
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

// Guards are the bytes on either side of a copy, which show whether a function wrote outside it.
constexpr uint8_t kGuardFill = 0xA5;

inline void fill_guards(Range copy) {
  for (const uint64_t guard : {copy.begin - wire::kGuardBytes, copy.end})
    std::memset(reinterpret_cast<void *>(guard), kGuardFill, wire::kGuardBytes);
}

inline bool guards_are_intact(Range copy) {
  const auto is_intact = [](uint64_t address) {
    const auto *guard = reinterpret_cast<const uint8_t *>(address);
    return guard[0] == kGuardFill && std::memcmp(guard, guard + 1, wire::kGuardBytes - 1) == 0;
  };
  return is_intact(copy.begin - wire::kGuardBytes) && is_intact(copy.end);
}

// Whether the address is in the copy or its guards, as a function may step outside the bytes that
// it reads.
inline bool is_near(Range copy, uint64_t address) {
  return Range{copy.begin - wire::kGuardBytes + 1, copy.end + wire::kGuardBytes - 1}.reaches(
      address);
}

class BounceBuffer {
 public:
  // Up to this, memory is used again, as fresh pages cost more than the copy.
  static constexpr uint64_t kMostReusedBytes = 8 << 20;

  // Above `most_reused` the memory is mapped, so it starts as zeros and costs nothing until it is
  // touched. Throws std::bad_alloc.
  explicit BounceBuffer(Range device, uint64_t most_reused = kMostReusedBytes);

  const Range &device() const { return device_; }
  Range host() const { return {to_host(device_.begin), to_host(device_.end)}; }
  uint64_t to_host(uint64_t address) const { return reinterpret_cast<uint64_t>(at(address)); }

  std::optional<uint64_t> to_device(uint64_t host_address) const {
    if (!is_near(host(), host_address)) return std::nullopt;
    return device_.begin + (host_address - host().begin);
  }

  // Whether the function wrote just before or after the range.
  bool overrun() const { return !guards_are_intact(host()); }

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

// A bounce buffer that is filled from the device, and of which the changed bytes go back.
class FetchedBuffer : public BounceBuffer {
 public:
  explicit FetchedBuffer(Range device);

  // Filling, from the start.
  Range unfilled() const { return {device().begin + filled_, device().end}; }
  void append(std::span<const uint8_t> bytes);

  // Remembers the contents, so that what the function changes can be told from the rest.
  void snapshot();
  bool changed(Range part) const;

  // Rewrites each aligned word of `part` that has changed.
  void translate_stored_pointers(Range part, const ToDevice &to_device);

  // Draining, in address order.
  bool has_changes();
  wire::Patch take_patch();

 private:
  uint8_t *original(uint64_t address) const {
    return original_.get() + (kMargin + address - device().begin);
  }

  RecycledBytes original_;
  uint64_t filled_ = 0;
  uint64_t next_patch_;
};

// A bounce buffer for a buffer that the function only writes. Nothing is fetched, so the contract
// has to say how much goes back.
class OutputBuffer : public BounceBuffer {
 public:
  // A string with no stated size is marked only up to this, and relies on zeros beyond that.
  static constexpr uint64_t kMostMarkedBytes = 64 << 10;

  explicit OutputBuffer(Range device, bool has_stated_size = false)
      : BounceBuffer(device, has_stated_size ? kMostReusedBytes : kMostMarkedBytes),
        next_(device.begin),
        end_(device.begin) {}

  // With a string, the function writes no further than its last terminator.
  void expect_text(bool has_stated_size);
  uint64_t text_written(uint64_t char_size) const;

  // A buffer that is said to be filled must be written whole or not at all. all_written() returns
  // the size, or nothing if only a part was written.
  void expect_all();
  std::optional<uint64_t> all_written() const;

  void set_written(uint64_t size) { end_ = device().begin + size; }
  void translate_stored_pointers(const ToDevice &to_device);

  // Draining, in address order.
  bool has_changes() const { return next_ < end_; }
  wire::Patch take_patch();

 private:
  uint64_t marked_ = 0;
  uint64_t next_;
  uint64_t end_;
};

}  // namespace hostrpc
