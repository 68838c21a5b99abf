// The process's counts of bus traffic, which outlive its contexts.
#pragma once

#include <mutex>
#include <set>

#include "cpu-device/common/bus_tally.h"

namespace hostrpc::cpu {

class BusCounter {
 public:
  // Never destroyed: programs call CUDA from their own destructors.
  static BusCounter &instance();

  // At registration, as a program may take the counts before its first launch loads the image.
  void note_image(const void *image);

  // A context's tallies, for as long as they are mapped.
  void attach(BusTallies &tallies);
  void detach(BusTallies &tallies);

  hostrpc_bus_counts take();
  // Prints the totals, if HOSTRPC_BUS_COUNTS asks for them.
  void report();

 private:
  BusCounter();

  hostrpc_bus_counts totals() const;

  const bool is_report_wanted_;
  std::mutex mutex_;
  bool has_counting_image_ = false;
  std::set<BusTallies *> tallies_;
  hostrpc_bus_counts of_past_contexts_{};
  hostrpc_bus_counts taken_{};
};

}  // namespace hostrpc::cpu
