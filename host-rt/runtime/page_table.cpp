#include "host-rt/runtime/page_table.h"

#include <algorithm>

namespace hostrpc {

using wire::PageRun;

void PageTable::count(Range range, int change) {
  if (range.size() == 0 || range.end > PageRun::kEndOfAddresses) return;
  const auto first = split_at(range.begin >> PageRun::kPageShift);
  const auto last = split_at(((range.end - 1) >> PageRun::kPageShift) + 1);
  for (auto step = first; step != last; ++step) {
    const Range pages{step->first, std::next(step)->first};
    if (step->second == 0) cover(pages);
    step->second += change;
    if (step->second == 0) uncover(pages);
  }
  join_at(first);
  join_at(last);
}

PageTable::Counts::iterator PageTable::split_at(uint64_t page) {
  const auto after = counts_.upper_bound(page);
  const auto step = std::prev(after);
  return step->first == page ? step : counts_.emplace_hint(after, page, step->second);
}

void PageTable::join_at(Counts::iterator step) {
  if (step != counts_.begin() && std::prev(step)->second == step->second) counts_.erase(step);
}

void PageTable::cover(Range pages) {
  Range run = pages;
  const auto after = ends_.lower_bound(pages.end);
  if (after != ends_.end() && after->first == pages.end) run.end = after->second;
  if (after != ends_.begin() && std::prev(after)->second == pages.begin)
    run.begin = std::prev(after)->first;
  remove_run({run.begin, pages.begin});
  remove_run({pages.end, run.end});
  add_run(run);
}

void PageTable::uncover(Range pages) {
  const auto [begin, end] = *std::prev(ends_.upper_bound(pages.begin));
  remove_run({begin, end});
  add_run({begin, pages.begin});
  add_run({pages.end, end});
}

void PageTable::add_run(Range run) {
  if (run.size() == 0) return;
  ends_.emplace(run.begin, run.end);
  left_out_.emplace(run.size(), run.begin);
}

void PageTable::remove_run(Range run) {
  if (run.size() == 0) return;
  ends_.erase(run.begin);
  if (left_out_.erase({run.size(), run.begin}) != 0) return;
  chosen_.erase({run.size(), run.begin});
  table_.erase(place_of(run.begin));
}

std::vector<PageRun>::iterator PageTable::place_of(uint64_t first) {
  return std::ranges::lower_bound(table_, first, {}, &PageRun::first);
}

std::span<const PageRun> PageTable::runs() {
  while (!left_out_.empty()) {
    const auto [size, first] = *left_out_.rbegin();
    if (chosen_.size() == wire::ReadableRanges::kMost) {
      if (size <= chosen_.begin()->first) break;
      table_.erase(place_of(chosen_.begin()->second));
      left_out_.insert(chosen_.extract(chosen_.begin()));
    }
    chosen_.insert(left_out_.extract({size, first}));
    table_.insert(place_of(first), PageRun::of(first, std::min(size, PageRun::kMostPages)));
  }
  return table_;
}

}  // namespace hostrpc
