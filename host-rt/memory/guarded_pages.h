// Pages with a wide unmapped gap on either side, so that an access far outside them faults. They
// are used again, so a steady flow of calls makes no system call.
#pragma once

#include <utility>

#include "host-rt/base/address_space.h"

namespace hostrpc {

class GuardedPages {
 public:
  static constexpr uint64_t kGapBytes = 256 << 20;
  // Up to this, pages are used again, as fresh ones cost more than a copy.
  static constexpr uint64_t kMostReusedBytes = 8 << 20;

  GuardedPages() = default;
  // Fresh pages hold zeros, and cost nothing until they are touched. Throws std::bad_alloc.
  explicit GuardedPages(uint64_t size, bool must_be_fresh = false);
  GuardedPages(GuardedPages &&other) noexcept : open_(std::exchange(other.open_, {})) {}
  GuardedPages &operator=(GuardedPages other) noexcept {
    std::swap(open_, other.open_);
    return *this;
  }
  ~GuardedPages();

  Range open() const { return open_; }

 private:
  Range open_;
};

}  // namespace hostrpc
