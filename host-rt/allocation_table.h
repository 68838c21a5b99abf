// The bounds of the device, managed and pinned memory that the program has allocated.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "host-rt/address_space.h"

namespace hostrpc {

// The allocations made through the CUDA runtime by code that hostrpc-c++ linked.
class AllocationTable {
 public:
  static AllocationTable &instance();

  // Replaces any entry that it overlaps, which was freed in a way that we did not see.
  void add(Range range, int device);
  uint64_t serial_of(uint64_t base) const;
  void remove(uint64_t base, uint64_t serial);
  void remove_all_on(int device);
  std::optional<Range> find(uint64_t address) const;

  // Says that a loaded image may ask for bounds.
  void require_bounds() { bounds_required_ = true; }
  // Changes whenever live_ranges() does.
  uint64_t version() const;
  std::vector<Range> live_ranges() const;

 private:
  struct Entry {
    uint64_t end;
    uint64_t serial;
    int device;
  };

  mutable std::mutex mutex_;
  std::map<uint64_t, Entry> by_base_;
  uint64_t last_serial_ = 0;
  uint64_t version_ = 0;
  std::atomic<bool> bounds_required_ = false;
};

}  // namespace hostrpc
