// What the host knows about an address that a kernel hands it. Nothing here calls the driver.
#pragma once

#include <algorithm>
#include <cerrno>
#include <cstdint>

namespace hostrpc {

struct Range {
  uint64_t begin = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - begin; }
  // Counts the end, as a pointer may stand just past its object.
  bool reaches(uint64_t address) const { return begin <= address && address <= end; }
  bool meets(Range other) const { return begin < other.end && other.begin < end; }
  bool operator==(const Range &) const = default;
};

// Calls `visit` with the address of each aligned word that lies within the range.
template <typename Visit>
void for_each_word(Range range, Visit visit) {
  constexpr uint64_t kWord = sizeof(uint64_t);
  for (uint64_t at = (range.begin + kWord - 1) / kWord * kWord; at + kWord <= range.end;
       at += kWord)
    visit(at);
}

// Sorts the ranges, and joins those that overlap or touch.
template <typename Vector>
void merge_ranges(Vector &ranges) {
  std::ranges::sort(ranges, {}, &Range::begin);
  size_t count = 0;
  for (const Range &range : ranges) {
    if (count == 0 || range.begin > ranges[count - 1].end) ranges[count++] = range;
    ranges[count - 1].end = std::max(ranges[count - 1].end, range.end);
  }
  ranges.resize(count);
}

// Restores errno, so that a kernel sees the value that its function left and not one of ours.
class KeptErrno {
 public:
  KeptErrno() = default;
  KeptErrno(const KeptErrno &) = delete;
  KeptErrno &operator=(const KeptErrno &) = delete;
  ~KeptErrno() { errno = saved_; }

 private:
  int saved_ = errno;
};

// Device memory is inaccessible in the host's address space, while host, pinned and managed memory
// can be read.
bool host_can_read(uint64_t address);

// An AMD GPU's memory is often mapped for the host too, which would miss what is in the GPU's
// caches. After the first of these, is_host_memory() leaves such mappings out.
void expect_mapped_device_memory();
bool is_host_memory(uint64_t address);
bool is_mapped_device_memory(uint64_t address);
// With this bit an address is no memory's.
constexpr uint64_t kPoison = uint64_t{1} << 62;

// Returns how many of the range's bytes the host can read, from its start.
uint64_t readable_bytes(Range range);

// Returns false for an address that is neither side's memory.
bool is_reserved(uint64_t address);

}  // namespace hostrpc
