// The pages that some ranges of memory touch, as the sorted runs that the device searches. A change
// takes time in the logarithm of the number of ranges, and at most moves the device's table.
#pragma once

#include <hostrpc/wire.h>

#include <map>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "host-rt/base/address_space.h"

namespace hostrpc {

class PageTable {
 public:
  // Ranges may share pages, or overlap. Only one that has been added may be removed.
  void add(Range range) { count(range, 1); }
  void remove(Range range) { count(range, -1); }

  // If there are more runs than the device's table holds, the smallest are left to the host.
  std::span<const wire::PageRun> runs();

 private:
  using Counts = std::map<uint64_t, int64_t>;
  using BySize = std::set<std::pair<uint64_t, uint64_t>>;  // A run's pages, then its first.

  void count(Range range, int change);
  Counts::iterator split_at(uint64_t page);
  void join_at(Counts::iterator step);
  // From here on a Range is one of pages.
  void cover(Range pages);
  void uncover(Range pages);
  void add_run(Range run);
  void remove_run(Range run);
  std::vector<wire::PageRun>::iterator place_of(uint64_t first);

  // How many ranges touch each page from a key up to the next.
  Counts counts_ = {{0, 0}};
  std::map<uint64_t, uint64_t> ends_;  // Of all runs, by their first pages.
  // Each run is in one of these two, and `table_` has those of the first.
  BySize chosen_;
  BySize left_out_;
  std::vector<wire::PageRun> table_;
};

}  // namespace hostrpc
