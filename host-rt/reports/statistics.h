// Calls, bytes and time for each call site, and the time of a whole program's parallel regions.
#pragma once

#include <hostrpc/image.h>
#include <hostrpc/runtime.h>

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <string>

namespace hostrpc {

class Statistics {
 public:
  struct Totals {
    std::atomic<uint64_t> calls = 0;
    std::atomic<uint64_t> bytes_to_host = 0;
    std::atomic<uint64_t> bytes_to_device = 0;
    std::atomic<int64_t> nanoseconds = 0;
    std::atomic<int64_t> longest = 0;

    void add_time(std::chrono::nanoseconds time);
  };

  // Sites share their totals if they are the same in the source, as inlining makes several of one.
  Totals &totals_of(const CallSite &site);

  void add_region(const char *place, uint32_t threads, std::chrono::nanoseconds time);

  // Sums the sites that call `function`, or all if that is null.
  hostrpc_statistics sum(const char *function) const;

  // Lists the sites that were called, and then the regions, with the most time first.
  std::string table() const;

 private:
  std::string table_of_regions() const;

  mutable std::mutex mutex_;
  std::map<std::string, Totals> sites_;
  std::map<std::pair<std::string, uint32_t>, Totals> regions_;  // By place and threads.
};

}  // namespace hostrpc
