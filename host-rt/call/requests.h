// What one round trip asks a lane about its pointers.
#pragma once

#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "host-rt/call/pointer_argument.h"
#include "host-rt/copy/arrived_bytes.h"

namespace hostrpc {

// For an address, or a tuple of those and of small numbers.
struct HashOfWords {
  size_t operator()(uint64_t word) const { return word; }
  size_t operator()(const void *address) const { return reinterpret_cast<size_t>(address); }
  template <typename... Words>
  size_t operator()(const std::tuple<Words...> &words) const {
    return std::apply([](auto... word) { return (... + std::hash<decltype(word)>()(word)); },
                      words);
  }
};

template <typename Key>
using HashedSet = std::pmr::unordered_set<Key, HashOfWords>;
template <typename Key, typename Value>
using HashedMap = std::pmr::unordered_map<Key, Value, HashOfWords>;

// The room that a request and its answer are likely to take.
inline uint64_t expected_staging(const wire::Request &request) {
  return std::max<uint64_t>(sizeof request + wire::staged_span(request.address, request.kind >> 32),
                            wire::kStagingPerRequest);
}

class Requests {
 public:
  // A lane that does not answer requests takes one plain fetch at a time.
  Requests(bool are_answered, Arena &arena)
      : are_answered_(are_answered),
        asked_(&arena),
        objects_(arena),
        others_(arena.make<Others>()) {}

  bool empty() const { return requests_.empty(); }
  bool is_full() const { return expected_ >= (are_answered_ ? wire::kStagingBytes : 1); }
  void ask_for_bytes(Range range);
  // The lane sends `size` bytes from the pointer on, as far as its object has them. `kind` may add
  // HOSTRPC_ARG_OR_OBJECT or HOSTRPC_ARG_EXACT.
  void ask(uint64_t pointer, uint64_t size, uint32_t kind);
  Fetch as_fetch() const;

  // One of these two ends the round trip. The first `count` requests were sent, and `area` now
  // holds their answers. Returns how many of the device's bytes came.
  uint64_t take_answers(uint32_t count, std::span<const uint8_t> area, ArrivedBytes &arrived);
  void clear();

  // What the lane has said about this pointer, or about another into the same object.
  std::optional<wire::Location> location_of(uint64_t pointer) const;
  void note_location(uint64_t pointer, const wire::Location &location, bool was_asked);

 private:
  using Others = HashedMap<uint64_t, wire::Location>;

  bool are_answered_;
  RecycledVector<wire::Request> requests_;
  HashedSet<std::tuple<uint64_t, uint64_t>> asked_;
  uint64_t expected_ = 0;               // Bytes of staging.
  AddressMap<wire::Location> objects_;  // By their bases.
  Others &others_;                      // By the pointers that are not strictly inside one.
};

}  // namespace hostrpc
