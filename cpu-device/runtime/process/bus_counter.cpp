#include "cpu-device/runtime/process/bus_counter.h"

#include <atomic>
#include <cstring>
#include <string>

#include "cpu-device/common/image_format.h"
#include "cpu-device/runtime/base/settings.h"

namespace hostrpc::cpu {
namespace {

struct Field {
  const char *name;
  uint64_t hostrpc_bus_counts::*count;
};

constexpr auto kFields =
    std::to_array<Field>({{"reads", &hostrpc_bus_counts::reads},
                          {"read_bytes", &hostrpc_bus_counts::read_bytes},
                          {"polls", &hostrpc_bus_counts::polls},
                          {"writes", &hostrpc_bus_counts::writes},
                          {"written_bytes", &hostrpc_bus_counts::written_bytes},
                          {"atomics", &hostrpc_bus_counts::atomics},
                          {"fences", &hostrpc_bus_counts::fences},
                          {"round_trips", &hostrpc_bus_counts::round_trips}});
static_assert(kFields.size() * sizeof(uint64_t) == sizeof(hostrpc_bus_counts));

void add_tallies(hostrpc_bus_counts &sums, BusTallies &tallies) {
  for (BusTally &tally : tallies) {
    for (const Field &field : kFields) {
      sums.*field.count += std::atomic_ref(tally.counts.*field.count).load();
    }
  }
}

// A bad setting is reported before the program has done any work.
[[gnu::constructor]] void read_setting_at_start() { BusCounter::instance(); }

}  // namespace

BusCounter::BusCounter() : is_report_wanted_(read_switch("HOSTRPC_BUS_COUNTS")) {}

BusCounter &BusCounter::instance() {
  static auto *const counter = new BusCounter;
  return *counter;
}

void BusCounter::note_image(const void *image) {
  if (std::memcmp(image, kCountingImageMagic.data(), kCountingImageMagic.size()) != 0) return;
  const std::lock_guard lock(mutex_);
  has_counting_image_ = true;
}

void BusCounter::attach(BusTallies &tallies) {
  const std::lock_guard lock(mutex_);
  tallies_.insert(&tallies);
}

void BusCounter::detach(BusTallies &tallies) {
  const std::lock_guard lock(mutex_);
  add_tallies(of_past_contexts_, tallies);
  tallies_.erase(&tallies);
}

hostrpc_bus_counts BusCounter::totals() const {
  hostrpc_bus_counts sums = of_past_contexts_;
  for (BusTallies *tallies : tallies_) add_tallies(sums, *tallies);
  return sums;
}

hostrpc_bus_counts BusCounter::take() {
  const std::lock_guard lock(mutex_);
  if (!has_counting_image_) {
    end_process("hostrpc_take_bus_counts needs kernels that were linked with --hostrpc-count-bus");
  }
  hostrpc_bus_counts fresh = totals();
  for (const Field &field : kFields) {
    fresh.*field.count -= taken_.*field.count;
    taken_.*field.count += fresh.*field.count;
  }
  return fresh;
}

void BusCounter::report() {
  if (!is_report_wanted_) return;
  const std::lock_guard lock(mutex_);
  if (!has_counting_image_) {
    print_line("note: HOSTRPC_BUS_COUNTS needs kernels that were linked with --hostrpc-count-bus");
    return;
  }
  const hostrpc_bus_counts sums = totals();
  std::string line = "bus counts:";
  for (const Field &field : kFields) {
    line += std::string(" ") + field.name + "=" + std::to_string(sums.*field.count);
  }
  print_line(line);
}

}  // namespace hostrpc::cpu

hostrpc_bus_counts hostrpc_take_bus_counts() { return hostrpc::cpu::BusCounter::instance().take(); }
