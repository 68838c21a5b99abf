// Host memory that takes the place of a range of device memory, for the length of one call.
#pragma once

#include <hostrpc/image.h>
#include <hostrpc/wire.h>

#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <variant>

#include "host-rt/base/recycling.h"
#include "host-rt/memory/closed_pages.h"
#include "host-rt/memory/guarded_pages.h"

namespace hostrpc {

using Patches = RecycledVector<wire::Patch>;

// Gives the device's address for one that points into a bounce buffer.
struct ToDevice {
  Range candidates;  // Holds every such address. Most of a large buffer's words are far outside it.
  std::function<std::optional<uint64_t>(uint64_t)> translate;

  void rewrite(uint64_t place) const {
    uint64_t word = 0;
    std::memcpy(&word, reinterpret_cast<const void *>(place), sizeof word);
    if (word - candidates.begin > candidates.size()) return;
    // Other threads may own a word that needs no change.
    if (const std::optional<uint64_t> address = translate(word))
      std::memcpy(reinterpret_cast<void *>(place), &*address, sizeof word);
  }
};

// Calls `visit` for each place in the range that may hold a pointer. In a small one, which may be a
// packed struct, that is any byte.
template <typename Visit>
void for_each_pointer_place(Range range, Visit visit) {
  constexpr uint64_t kSmall = 512;
  if (range.size() > kSmall) return for_each_word(range, visit);
  for (uint64_t at = range.begin; at + sizeof(uint64_t) <= range.end; ++at) visit(at);
}

// Direct I/O needs whole sectors at a sector's boundary.
constexpr uint64_t kSectorBytes = 512;

// The power of two by which a copy of `bytes` must leave the same remainder as its original.
uint64_t alignment_for(const Contract &contract, Range bytes, const std::optional<Range> &object);

// Where a copy lies. Between the copy and the ends of `open` are its margins.
struct View {
  // A pointer this near to a copy is taken for one into it, whatever its type.
  static constexpr uint64_t kNearBytes = 256;

  Range device;
  Range host;
  Range open;
  uint64_t gap = 0;  // How much is unmapped on either side of `open`, and belongs to nothing else.

  // Places the copy at the pages' end, so that the least overrun faults.
  static View in(const GuardedPages &pages, Range device, uint64_t alignment);
  // Returns one of a few sizes, so that the pages suit later copies too.
  static uint64_t bytes_needed(Range device, uint64_t alignment);

  uint64_t to_host(uint64_t address) const { return host.begin + (address - device.begin); }
  uint64_t to_device(uint64_t address) const { return device.begin + (address - host.begin); }
  uint8_t *at(uint64_t address) const { return reinterpret_cast<uint8_t *>(to_host(address)); }
  View part(Range bytes) const {
    return {bytes, {to_host(bytes.begin), to_host(bytes.end)}, open, gap};
  }
  Range near() const { return {host.begin - kNearBytes + 1, host.end + kNearBytes - 1}; }
  // Any address in this range was derived from the copy's.
  Range reach() const { return gap != 0 ? Range{open.begin - gap, open.end + gap} : near(); }

  // The margins show whether a function wrote outside the copy, where no fault would.
  void fill_margins() const;
  bool margins_are_intact() const;

  // These show whether a function left part of an output unwritten, which would reach the device as
  // garbage.
  void mark_unwritten() const;
  bool has_unwritten(uint64_t size) const;
};

struct Placement {
  Lending lending = Lending::kTrusted;
  uint64_t alignment = wire::kChunkBytes;
  bool starts_at_guard = false;  // The copy starts at a page, and nothing before it may be read.
  bool needs_zeros = false;
  bool needs_margins = true;  // Not if no function gets these bytes.
  bool is_sparse = false;     // Little of it will be touched.
  // These two are for Lending::kClosed.
  ClosedPages::Object object = {};
  const char *borrower = nullptr;
};

class BounceBuffer : public View {
 public:
  // Throws std::bad_alloc.
  explicit BounceBuffer(Range bytes, const Placement &placement = {});

 private:
  std::variant<RecycledBytes, GuardedPages, ClosedPages> storage_;
};

// Bytes that are fetched from the device, and of which the changed ones go back.
class FetchedBuffer {
 public:
  FetchedBuffer(Range device, const Placement &placement);

  const Range &device() const { return fetched_.device; }

  // Filling, from the start.
  Range unfilled() const { return {device().begin + filled_, device().end}; }
  void append(std::span<const uint8_t> bytes);
  uint8_t *bytes() const { return fetched_.at(device().begin); }

  // What the function gets: the fetched bytes themselves, or after lend_in() a copy of them, so
  // that what it changes can be told from the rest. `whole` may be for more than these bytes.
  const View &view() const { return lent_ ? *lent_ : fetched_; }
  void lend_in(const View &whole);
  bool changed(Range part) const;

  // Rewrites each word of `part` that has changed.
  void translate_stored_pointers(Range part, const ToDevice &to_device) const;
  // In address order. Each starts at a multiple of its size.
  Patches changes() const;

 private:
  BounceBuffer fetched_;
  std::optional<View> lent_;
  uint64_t filled_ = 0;
};

// A buffer that the function only writes. Nothing is fetched, so the contract has to say how much
// goes back.
class OutputBuffer {
 public:
  // A string with no stated size is marked only up to this, and relies on zeros beyond that.
  static constexpr uint64_t kMostMarkedBytes = 64 << 10;

  explicit OutputBuffer(Range device, const Placement &placement = {})
      : buffer_(device, placement), next_(device.begin), end_(device.begin) {}

  const View &view() const { return buffer_; }

  // With a string, the function writes no further than its last terminator.
  void expect_text(bool has_stated_size);
  uint64_t text_written(uint64_t char_size) const;

  void set_written(uint64_t size) { end_ = buffer_.device.begin + size; }
  Range written() const { return {next_, end_}; }
  void translate_stored_pointers(const ToDevice &to_device) const;
  // Moves what is written to the heap, as too few guarded pages could be mapped for all the calls
  // that may be waiting to deliver.
  void leave_guarded_pages();

  // Draining, in address order.
  bool has_changes() const { return next_ < end_; }
  wire::Patch take_patch();

 private:
  BounceBuffer buffer_;
  uint64_t marked_ = 0;
  uint64_t next_;
  uint64_t end_;
};

}  // namespace hostrpc
