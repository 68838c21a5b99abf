#include "host-rt/reports/statistics.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <functional>

namespace hostrpc {
namespace {

constexpr const char *kAt = " at ";

void add_to(hostrpc_statistics &sum, const Statistics::Totals &totals) {
  sum.calls += totals.calls;
  sum.bytes_to_host += totals.bytes_to_host;
  sum.bytes_to_device += totals.bytes_to_device;
  sum.nanoseconds += totals.nanoseconds;
  sum.longest_nanoseconds = std::max<uint64_t>(sum.longest_nanoseconds, totals.longest);
}

std::string table_line(const std::string &site, const hostrpc_statistics &row) {
  const auto time = static_cast<double>(row.nanoseconds);
  char numbers[192];
  std::snprintf(numbers, sizeof numbers,
                "%12" PRIu64 " %14" PRIu64 " %15" PRIu64 " %12.3f %12.3f %12.3f  ", row.calls,
                row.bytes_to_host, row.bytes_to_device, time / 1e6,
                row.calls != 0 ? time / 1e3 / static_cast<double>(row.calls) : 0.0,
                static_cast<double>(row.longest_nanoseconds) / 1e3);
  return numbers + site + "\n";
}

}  // namespace

void Statistics::Totals::add_time(std::chrono::nanoseconds time) {
  nanoseconds += time.count();
  for (int64_t known = longest; known < time.count();)
    longest.compare_exchange_weak(known, time.count());
}

Statistics::Totals &Statistics::totals_of(const CallSite &site) {
  const std::lock_guard lock(mutex_);
  return sites_[std::string(site.function) + kAt + site.location];
}

void Statistics::add_region(const char *place, uint32_t threads, std::chrono::nanoseconds time) {
  const std::lock_guard lock(mutex_);
  Totals &totals = regions_[{place, threads}];
  ++totals.calls;
  totals.add_time(time);
}

hostrpc_statistics Statistics::sum(const char *function) const {
  const std::string lead = function != nullptr ? function + std::string(kAt) : "";
  const std::lock_guard lock(mutex_);
  hostrpc_statistics all{};
  for (const auto &[site, totals] : sites_) {
    if (site.starts_with(lead)) add_to(all, totals);
  }
  return all;
}

std::string Statistics::table() const {
  const std::lock_guard lock(mutex_);
  std::multimap<uint64_t, std::string, std::greater<>> lines;  // By time.
  hostrpc_statistics all{};
  for (const auto &[site, totals] : sites_) {
    hostrpc_statistics row{};
    add_to(row, totals);
    if (row.calls == 0) continue;
    lines.emplace(row.nanoseconds, table_line(site, row));
    add_to(all, totals);
  }
  std::string text =
      "hostrpc: statistics:\n"
      "       calls  bytes to host bytes to device     total ms      mean us   longest us  call "
      "site\n";
  for (const auto &[time, line] : lines) text += line;
  return text + table_line("all", all) + table_of_regions();
}

std::string Statistics::table_of_regions() const {
  if (regions_.empty()) return "";
  std::multimap<int64_t, std::string, std::greater<>> lines;  // By time.
  for (const auto &[region, totals] : regions_) {
    const auto time = static_cast<double>(totals.nanoseconds);
    char numbers[128];
    std::snprintf(numbers, sizeof numbers, "%12" PRIu64 " %12" PRIu32 " %12.3f %12.3f %12.3f  ",
                  totals.calls.load(), region.second, time / 1e6,
                  time / 1e3 / static_cast<double>(totals.calls),
                  static_cast<double>(totals.longest) / 1e3);
    lines.emplace(totals.nanoseconds, numbers + region.first + "\n");
  }
  std::string text =
      "        runs      threads     total ms      mean us   longest us  parallel region\n";
  for (const auto &[time, line] : lines) text += line;
  return text;
}

}  // namespace hostrpc
