// Copies, in pinned memory, of results that point into the host's own memory.
//
// The newest copy of an original lasts as long as the original is unchanged, which is as long as C
// lets a caller use it. Any other copy lasts until its space is needed, so threads that call gmtime
// at the same time each get their own answer.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>

#include "host-rt/base/address_space.h"

namespace hostrpc {

class HostResults {
 public:
  // The device has `memory` at the same address.
  explicit HostResults(Range memory) : memory_(memory), next_(memory.begin) {}

  const Range &memory() const { return memory_; }

  // These return nothing if there is no room. Callers share a copy unless it `is_reused`.
  std::optional<uint64_t> copy_text(uint64_t original, bool is_reused);
  std::optional<uint64_t> copy(Range original, bool is_reused,
                               std::span<const uint64_t> string_offsets = {});

  // Updates a copy after a function has had its original, and may have changed that.
  void refresh(uint64_t address);

  // The original is about to be freed, so the copy lasts only until its space is needed.
  void let_go(uint64_t address);

  struct Original {
    Range copy;
    uint64_t begin;
  };
  // Lets a function get back the pointer that it gave out, unless the kernel changed the copy.
  std::optional<Original> original_of(uint64_t address) const;

 private:
  struct Copy {
    Range original;
    size_t hash;      // The original's hash, when it was copied.
    size_t own_hash;  // Tells whether the kernel has changed it.
    bool is_reused;
  };
  using Key = std::pair<uint64_t, uint64_t>;

  std::optional<uint64_t> allocate(uint64_t size, uint64_t alignment);
  bool must_stay(uint64_t address, const Copy &copy) const;

  Range memory_;
  mutable std::recursive_mutex mutex_;  // A copy of a struct makes copies of its strings.
  uint64_t next_;
  std::map<uint64_t, Copy> copies_;  // By their own addresses.
  std::map<Key, uint64_t> newest_;   // By their originals.
};

}  // namespace hostrpc
