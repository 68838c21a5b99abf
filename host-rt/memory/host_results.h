// Copies, in pinned memory, of results that point into the host's own memory.
//
// The newest copy of an original lasts as long as the original is unchanged, which is as long as C
// lets a caller use it, and a kept copy lasts for good. Any other copy lasts until its space is
// needed, so threads that call gmtime at the same time each get their own answer.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host-rt/base/address_space.h"

namespace hostrpc {

// A pointer inside a result, whose target is copied too.
struct ResultMember {
  uint64_t offset;
  bool is_list = false;  // It points to pointers, of which the last is null.
  uint32_t size = 0;     // Of each target, or 0 for a string.
};

class HostResults {
 public:
  // The device has `memory` at the same address.
  explicit HostResults(Range memory) : memory_(memory), next_(memory.begin) {}

  const Range &memory() const { return memory_; }

  // These return nothing if there is no room. Callers share a copy unless it `is_reused`.
  std::optional<uint64_t> copy_text(uint64_t original, bool is_reused);
  std::optional<uint64_t> copy(Range original, bool is_reused,
                               std::span<const ResultMember> members = {});

  // Brings the shared copy that holds `address` up to date, if its original differs within
  // `wanted`, a range of the copy. Returns false if the original has outgrown the copy.
  bool refresh(uint64_t address, Range wanted = {0, UINT64_MAX});

  // A kernel has stored the pointer where any later code may find it, so the copy never gives way,
  // and follows its original. `origin` starts a message about it.
  void keep(uint64_t address, const std::string &origin);
  // Ends the process if an original has outgrown its copy.
  void refresh_kept() {
    if (has_kept_.load(std::memory_order_relaxed)) refresh_each_kept();
  }

  // The original is about to be freed, so the copy lasts only until its space is needed.
  void let_go(uint64_t address);

  // The copy that `address` is in, or just past.
  std::optional<Range> find(uint64_t address) const;

  struct Original {
    Range copy;
    uint64_t begin;
  };
  // Lets a function get back the pointer that it gave out, unless the kernel changed the copy.
  std::optional<Original> original_of(uint64_t address) const;

  static constexpr const char *kOutgrown =
      "the host has changed its result, which a kernel still holds, and the copy has no room for "
      "that. Call the function again after the change, and mark its result 'reused'";

 private:
  struct Copy {
    Range original;
    bool is_text;
    bool is_reused;
    std::vector<ResultMember> members = {};
    uint64_t room = 0;
    std::string seen = {};  // The original's bytes, when they were last copied.
    size_t own_hash = 0;    // Tells whether the kernel has changed the copy.
    bool is_pinned = false;
  };
  using Copies = std::map<uint64_t, Copy>;  // By their own addresses.
  using Key = std::pair<uint64_t, uint64_t>;

  static Key key_of(const Copy &copy);
  Copies::const_iterator holder_of(uint64_t address) const;
  std::optional<uint64_t> add(Copy copy, uint64_t most_alignment);
  std::optional<uint64_t> copy_member(const ResultMember &member, uint64_t target, bool is_reused);
  bool fill(uint64_t address, Copy &copy);
  bool is_current(uint64_t address, const Copy &copy) const;
  void refresh_each_kept();
  std::optional<uint64_t> allocate(uint64_t size, uint64_t alignment);
  bool is_newest(uint64_t address, const Copy &copy) const;
  bool drop_changed();

  Range memory_;
  mutable std::recursive_mutex mutex_;  // A copy of a struct makes copies of its strings.
  uint64_t next_;
  Copies copies_;
  std::map<Key, uint64_t> newest_;        // By their originals.
  std::map<uint64_t, std::string> kept_;  // The origins of those whose originals can change.
  std::atomic<bool> has_kept_ = false;
};

// Whether `address` is in a part of the program or of a library that cannot be written.
bool is_loaded_constant(uint64_t address);

}  // namespace hostrpc
