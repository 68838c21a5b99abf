// The host's address for a device object that a function may keep a pointer to. The address is the
// same in every call, so it can be compared or used as a key. Its pages are open only during a call
// that has the object as an argument, so any other use faults, and can be explained.
#pragma once

#include <atomic>
#include <compare>
#include <optional>
#include <utility>

#include "host-rt/base/address_space.h"

namespace hostrpc {

// Where a copy of `device` starts if it ends as near to `limit` as it can, and has the same
// remainder by `alignment` as the original.
inline uint64_t start_before(uint64_t limit, Range device, uint64_t alignment) {
  const uint64_t latest = limit - device.size();
  return latest - ((latest - device.begin) & (alignment - 1));
}

class ClosedPages {
 public:
  struct Object {
    uint64_t owner = 0;  // Tells apart the memories that have the same addresses.
    uint64_t begin = 0;
    uint64_t end = 0;
    uint64_t alignment = 1;
    bool is_on_chip = false;  // There are many of these, and they must not displace the others.

    auto operator<=>(const Object &) const = default;
  };

  static constexpr uint64_t kMostBytes = uint64_t{8} << 30;
  // A copy may start this far before its object. No other object's is nearer than twice that.
  static constexpr uint64_t kMostBytesBefore = 28 << 10;

  // Opens the pages for the object from `first` on. `borrower` starts the message about a later
  // use, and must last for ever. Throws std::bad_alloc.
  ClosedPages(const Object &object, uint64_t first, const char *borrower, bool is_sparse = false);
  ClosedPages(ClosedPages &&other) noexcept
      : entry_(std::exchange(other.entry_, nullptr)), open_(other.open_), start_(other.start_) {}
  ClosedPages &operator=(ClosedPages &&other) noexcept {
    std::swap(entry_, other.entry_);
    std::swap(open_, other.open_);
    std::swap(start_, other.start_);
    return *this;
  }
  ~ClosedPages();

  Range open() const { return open_; }
  uint64_t start() const { return start_; }  // The host's address for `first`.

  // All the addresses that objects get. Empty until the first has one.
  static Range all() {
    const uint64_t begin = arena_.load(std::memory_order_relaxed);
    return begin != kNoArena ? Range{begin, begin + kArenaBytes} : Range{};
  }
  static bool holds(uint64_t address) {
    return address - arena_.load(std::memory_order_relaxed) < kArenaBytes && all().size() != 0;
  }
  // The device's address for one in an object, or just past it.
  static std::optional<uint64_t> to_device(uint64_t address);
  // The first borrower of the object whose pages hold the address, or null. A signal handler may
  // call this.
  static const char *borrower_of(uint64_t address);

 private:
  class Table;
  struct Entry;

  static constexpr uint64_t kOnChipBytes = uint64_t{16} << 30;
  static constexpr uint64_t kArenaBytes = kOnChipBytes + (uint64_t{64} << 30);
  // No address, and no likely result, so that holds() takes one comparison.
  static constexpr uint64_t kNoArena = 0xA5A5'A500'0000'0000;
  static inline std::atomic<uint64_t> arena_ = kNoArena;

  Entry *entry_;
  Range open_;
  uint64_t start_;
};

}  // namespace hostrpc
