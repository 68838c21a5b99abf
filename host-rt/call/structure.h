// Follows the pointers inside one lane's arguments, a level for each round trip, and adds each one
// to the call's pointers. See docs/internals/copies.md.
#pragma once

#include <deque>

#include "host-rt/call/requests.h"
#include "host-rt/copy/elements.h"

namespace hostrpc {

constexpr uint32_t kMostDepth = 100'000;
constexpr uint32_t kMostMembers = 250'000;
// In a larger object with no count, only the element that is pointed to is searched.
constexpr uint64_t kMostUncountedElements = 65'536;

class Copies;

class Structure : public Recycled {
 public:
  // The pointers are the call's own, and measured. `read` gives what their formulas read.
  Structure(const BoundImage &bound, const CallSite &site,
            RecycledVector<PointerArgument> &pointers, ReadTerm read);

  // Returns what to ask the lane for, until all is followed or over `most_bytes` have come.
  std::optional<Fetch> follow(uint64_t most_bytes);
  bool is_complete() const { return is_complete_; }
  void receive(uint64_t from, std::span<const uint8_t> bytes);
  uint64_t receive_answers(uint32_t count, std::span<const uint8_t> area);
  const ArrivedBytes &arrived() const { return arrived_; }

  // Whether a pointer or a count is no longer what was followed. The copies have caught up, which
  // has changed device memory's if `are_changed`.
  bool has_moved(const Copies &copies, bool are_changed) const;
  // Around the function: gives the members in the copies the host's addresses, and gives those that
  // it has left alone the device's again.
  void translate_members(const Copies &copies);
  void restore_members() const;

  struct Search {
    Elements elements;
    bool is_in_place;
    bool is_certain;  // The function uses these elements, and not merely their object.
    bool is_written = false;
  };
  std::span<const Search> searches() const { return searches_; }

 private:
  // Each search's index, by its layout and range.
  using Searched = HashedMap<std::tuple<uint32_t, uint64_t, uint64_t>, size_t>;
  using Followed = HashedSet<std::tuple<uint64_t, const Member *>>;

  // What is known of the pointer with the same index.
  struct Link {
    uint64_t place = 0;   // Of a member.
    uint64_t holder = 0;  // The struct that has it.
    uint32_t depth = 0;
    bool is_held_in_place = false;
    uint64_t given = 0;       // The host's address, if it was put in the place...
    uint8_t *copy = nullptr;  // ...which is here.
  };

  bool visit(uint32_t index);
  bool classify(uint32_t index);
  bool locate(uint32_t index);
  bool is_the_hosts(uint64_t address);
  bool have(Range range);
  bool search_device(uint32_t index);
  void search_in_place(uint32_t index);
  Elements pointed_element(const PointerArgument &pointer) const;
  RecycledVector<Elements> all_elements(const PointerArgument &pointer) const;
  void search(uint32_t index, Search search);
  ReadTerm reader(uint64_t holder) const;
  void copy_holders_in_place();

  const BoundImage &bound_;
  const CallSite &site_;
  RecycledVector<PointerArgument> &pointers_;
  ReadTerm read_;
  RecycledVector<Link> links_;
  Arena arena_;
  ArrivedBytes arrived_{arena_};
  Requests requests_;
  std::deque<uint32_t, RecyclingAllocator<uint32_t>> pending_;
  RecycledVector<uint32_t> asking_;  // These wait for the requests.
  RecycledVector<Search> searches_;
  Searched &searched_ = arena_.make<Searched>();
  Followed &followed_ = arena_.make<Followed>();
  HashedSet<uint64_t> &whole_objects_ = arena_.make<HashedSet<uint64_t>>();
  uint64_t whole_bytes_ = 0;
  uint64_t unreadable_page_ = UINT64_MAX;
  // Pinned and managed memory is searched only a little, until a pointer in it needs translating.
  RecycledVector<std::pair<uint32_t, Range>> holders_in_place_;
  RecycledVector<uint32_t> cut_short_;
  uint64_t bytes_in_place_ = 0;
  bool translates_in_place_ = false;
  bool is_complete_ = false;
};

}  // namespace hostrpc
