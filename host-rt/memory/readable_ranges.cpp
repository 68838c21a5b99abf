#include "host-rt/memory/readable_ranges.h"

#include <algorithm>

namespace hostrpc {

std::vector<wire::PageRun> page_runs(std::vector<Range> ranges) {
  using wire::PageRun;
  std::ranges::sort(ranges, {}, &Range::begin);
  std::vector<Range> pages;
  for (const Range &range : ranges) {
    if (range.size() == 0 || range.end > PageRun::kEndOfAddresses) continue;
    const Range run{range.begin >> PageRun::kPageShift,
                    ((range.end - 1) >> PageRun::kPageShift) + 1};
    if (pages.empty() || !pages.back().reaches(run.begin)) pages.push_back(run);
    pages.back().end = std::max(pages.back().end, run.end);
  }
  if (pages.size() > wire::ReadableRanges::kMost) {
    std::ranges::sort(pages, std::greater(), &Range::size);
    pages.resize(wire::ReadableRanges::kMost);
    std::ranges::sort(pages, {}, &Range::begin);
  }
  std::vector<PageRun> runs;
  runs.reserve(pages.size());
  for (const Range &run : pages)
    runs.push_back(PageRun::of(run.begin, std::min(run.size(), PageRun::kMostPages)));
  return runs;
}

}  // namespace hostrpc
