// Copies, in pinned memory, of results that point into the host's own memory.
//
// The newest copy of an original lasts as long as the original is unchanged, which is as long as C
// lets a caller use it, and a kept copy lasts for good. Any other copy lasts until its space is
// needed, so threads that call gmtime at the same time each get their own answer.
#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "host-rt/memory/result_types.h"

namespace hostrpc {

// Of one call's results, with all that they lead to.
constexpr size_t kMostResultObjects = 100'000;

enum class Sharing : uint8_t {
  kShared,  // Callers share the copy, which follows its original.
  kReused,  // Each call has its own copy, of the original as it was then.
  kOwned,   // The caller owns the original, which gets the kernel's changes when it is passed back.
};

// A pointer that a function has left in the kernel's memory.
struct StoredPointer {
  const ResultMember *member;
  uint64_t address;
  std::optional<uint64_t> count;  // In bytes. Nothing if the host lacks the members that give it.
};

class HostResults {
 public:
  // The device has `memory` at the same address.
  explicit HostResults(Range memory) : memory_(memory), next_(memory.begin) {}
  HostResults(const HostResults &) = delete;
  HostResults &operator=(const HostResults &) = delete;
  ~HostResults() { num_keeping_ -= has_kept_ ? 1 : 0; }

  const Range &memory() const { return memory_; }
  // The table lasts as long as the copies, which the image that described it may not.
  const ResultMembers &intern(ResultMembers members);

  // These return nothing if there is no copy, and then set `*problem`, unless that is null.
  std::optional<uint64_t> copy_text(uint64_t original, bool is_reused,
                                    std::string *problem = nullptr);
  std::optional<uint64_t> copy(Range original, bool is_reused, const ResultType &type = {},
                               std::string *problem = nullptr);
  // Replaces each address that is of host memory with its copy's. Returns the problem, if any.
  std::string copy_targets(const ResultMembers &members, std::span<StoredPointer> pointers,
                           Sharing sharing);

  // Brings the copy that holds `address` up to date, with all that it leads to. Returns false if an
  // original has outgrown its copy.
  bool refresh(uint64_t address) { return update(address, {0, UINT64_MAX}, true); }
  // Likewise, but only a shared copy, if its original differs within `wanted`, a range of the copy.
  // It goes no further than what the copy's own members point to.
  bool refresh_shared(uint64_t address, Range wanted) { return update(address, wanted, false); }

  // A kernel has stored the pointer where any later code may find it, so the copy never gives way,
  // and follows its original. `origin` starts a message about it.
  void keep(uint64_t address, const std::string &origin);
  // Ends the process if an original has outgrown its copy.
  void refresh_kept() {
    if (has_kept_.load(std::memory_order_relaxed)) refresh_each_kept();
  }

  // In any context.
  static bool are_any_kept() { return num_keeping_.load(std::memory_order_relaxed) != 0; }

  // The original is about to be freed, so the copy lasts only until its space is needed.
  void let_go(uint64_t address);
  // Likewise for an owned copy, and all that it leads to.
  void release(uint64_t address);

  struct Found {
    Range copy;
    uint64_t original;
    const ResultMember *member;  // Null for a result itself.
    bool is_stub;
    bool may_be_written;
  };
  // The copy that `address` is in, or just past.
  std::optional<Found> find(uint64_t address) const;

  struct Original {
    Range copy;
    uint64_t begin;
  };
  // Lets a function get back the pointer that it gave out, unless the kernel changed a copy that it
  // does not own.
  std::optional<Original> original_of(uint64_t address);

  static constexpr const char *kOutgrown =
      "the host has changed its result, which a kernel still holds, and the copy has no room for "
      "that. Call the function again after the change, and mark its result 'reused'";

 private:
  // A stub has no bytes. It stands for what cannot be copied, so that the kernel can still pass the
  // pointer back, and is told why if it follows it.
  enum class Form : uint8_t { kBytes, kText, kStub };

  struct Copy {
    Range original;
    Form form;
    Sharing sharing;
    bool has_twin;  // A host function that is passed the copy gets the original.
    ResultType type = {};
    const ResultMember *member = nullptr;
    bool is_optional = false;
    uint64_t room = 0;
    std::string seen = {};  // The original's bytes, when they were last copied.
    size_t own_hash = 0;    // Tells whether the kernel has changed the copy.
    uint64_t walk = 0;      // The last one that reached it.
    bool is_pinned = false;
  };
  using Copies = std::map<uint64_t, Copy>;  // By their own addresses.
  using Key = std::tuple<uint64_t, uint64_t, Form, Sharing, bool, const ResultMembers *, uint32_t,
                         uint64_t>;

  // One pass over a result and what it leads to.
  struct Walk {
    bool is_deep;  // It goes on through copies that are up to date.
    std::vector<uint64_t> unfilled = {};
    size_t objects = 0;
    std::string problem = {};
  };

  // result_graph.cpp
  Walk begin_walk(bool is_deep);
  std::optional<uint64_t> copy_root(Copy copy, std::string *problem);
  std::optional<uint64_t> reuse(const Copy &copy, Walk &walk);
  std::optional<uint64_t> place(Copy copy, Walk &walk);
  uint64_t follow(const ResultType &holder, const StoredPointer &pointer, Sharing sharing,
                  Walk &walk);
  bool suffices(const StoredPointer &pointer);
  void fill(uint64_t address, Walk &walk);
  std::string finish(Walk &walk);
  std::vector<uint64_t> owned_from(uint64_t address);
  void write_back(uint64_t address);

  static Key key_of(const Copy &copy);
  static void note_bytes(uint64_t address, Copy &copy);
  static bool is_unwritten(uint64_t address, const Copy &copy);
  bool is_held(const Copy &copy) const { return copy.is_pinned || copy.walk == walk_; }
  Copies::const_iterator holder_of(uint64_t address) const;
  bool update(uint64_t address, Range wanted, bool is_deep);
  void refresh_each_kept();
  std::optional<uint64_t> allocate(uint64_t size, uint64_t alignment);
  bool is_newest(uint64_t address, const Copy &copy) const;
  bool drop_changed();

  Range memory_;
  mutable std::recursive_mutex mutex_;
  uint64_t next_;
  uint64_t walk_ = 0;
  uint64_t optional_bytes_ = 0;
  bool has_warned_ = false;
  std::list<ResultMembers> tables_;
  Copies copies_;
  std::map<Key, uint64_t> newest_;        // By their originals.
  std::map<uint64_t, std::string> kept_;  // The origins of those whose originals can change.
  std::atomic<bool> has_kept_ = false;
  static inline std::atomic<uint32_t> num_keeping_ = 0;
};

// Whether `address` is in a part of the program or of a library that cannot be written.
bool is_loaded_constant(uint64_t address);

}  // namespace hostrpc
