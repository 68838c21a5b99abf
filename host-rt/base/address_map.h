// An ordered table by address, for one call's walk of a structure.
#pragma once

#include <cstdint>
#include <map>

#include "host-rt/base/recycling.h"

namespace hostrpc {

// A walk tends to follow the order of allocation, so a search starts beside the last one's answer.
template <typename Value>
class AddressMap {
 public:
  using Entry = std::pair<const uint64_t, Value>;

  explicit AddressMap(Arena &arena) : entries_(arena.make<Entries>()) {}

  void set(uint64_t address, const Value &value) {
    entries_.insert_or_assign(seek(address), address, value);
  }

  // Each of these returns null if there is no such entry.
  const Entry *at_or_before(uint64_t address) const {
    const auto next = seek(address);
    return next != entries_.begin() ? &*std::prev(next) : nullptr;
  }
  const Entry *after(uint64_t address) const {
    const auto next = seek(address);
    return next != entries_.end() ? &*next : nullptr;
  }

 private:
  using Entries = std::pmr::map<uint64_t, Value>;

  // As upper_bound().
  Entries::const_iterator seek(uint64_t address) const {
    constexpr int kMostSteps = 3;
    for (int step = 0; step < kMostSteps; ++step) {
      if (recent_ != entries_.end() && recent_->first <= address) {
        ++recent_;
      } else if (recent_ != entries_.begin() && std::prev(recent_)->first > address) {
        --recent_;
      } else {
        return recent_;
      }
    }
    return recent_ = entries_.upper_bound(address);
  }

  Entries &entries_;
  mutable Entries::const_iterator recent_ = entries_.end();
};

}  // namespace hostrpc
