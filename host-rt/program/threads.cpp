// Decides how many threads a program with OpenMP can have, and what memory they get.
#include <algorithm>

#include "host-rt/program/launcher.h"
#include "host-rt/program/vendor.h"

namespace hostrpc::program {
namespace {

constexpr size_t kKibibyte = 1024;
// Beyond the frames that the link can count, for recursion and alloca. The most is a native stack.
constexpr size_t kLeastGrowth = 32 * kKibibyte;
constexpr size_t kMostGrowth = 8 * kKibibyte * kKibibyte;

uint32_t resident;

uint32_t count_resident_threads() {
  int blocks = 0;
  require_success(
      __hostrpc_program.vendor->count_resident_blocks(__hostrpc_program.kernel, &blocks),
      "ask how many threads the device holds");
  const uint32_t for_teams = std::min<uint32_t>(std::max(blocks, 1) - 1, kMostBlocks);
  return std::max<uint32_t>(for_teams * __hostrpc_program.threads.block_threads, 1);
}

size_t locals_bytes() {
  return whole_pages(layout.threads.capacity * __hostrpc_program.threads.local_bytes);
}

size_t results_bytes() { return whole_pages(layout.threads.capacity * sizeof(void *)); }

}  // namespace

size_t plan_threads(size_t spare_bytes, bool is_pinned) {
  const ThreadNeeds &needs = __hostrpc_program.threads;
  Threads &threads = layout.threads;
  threads.capacity = 1;
  if (needs.uses_openmp == 0) return 0;
  const size_t asked_stack_bytes = read_openmp_settings(threads);
  if (needs.block_threads != 0) {
    size_t least = needs.stack_bytes;
    size_t most = least;
    if (needs.stack_can_grow != 0) {
      least = asked_stack_bytes != 0 ? std::max(least, asked_stack_bytes) : least + kLeastGrowth;
      most = asked_stack_bytes != 0 ? least : most + kMostGrowth;
    }
    const size_t budget = spare_bytes / 4;
    resident = count_resident_threads();
    threads.capacity = std::clamp<size_t>(budget / (least + needs.local_bytes + sizeof(void *)), 1,
                                          std::min(resident, threads.limit));
    // Smaller teams get larger stacks. Only pinned memory costs anything before it is used.
    const size_t ample = std::min(budget, size_t{is_pinned ? 256U : 2048U} << 20);
    const size_t stacks = threads.capacity - 1;
    threads.stacks_bytes = std::clamp(ample, stacks * least, stacks * most);
    threads.most_stack_bytes = most;
  }
  if (threads.controls.threads == 0) threads.controls.threads = static_cast<int>(threads.capacity);
  return needs.block_threads != 0
             ? locals_bytes() + results_bytes() + whole_pages(threads.stacks_bytes)
             : 0;
}

void place_threads(char *memory) {
  layout.threads.locals = memory;
  layout.threads.partial_results = reinterpret_cast<void **>(memory + locals_bytes());
  layout.threads.stacks = memory + locals_bytes() + results_bytes();
}

unsigned count_blocks() {
  const uint32_t capacity = layout.threads.capacity;
  if (__hostrpc_program.threads.block_threads == 0) return 0;
  return capacity == 1 ? 1 : (capacity - 1) / __hostrpc_program.threads.block_threads + 2;
}

}  // namespace hostrpc::program

using namespace hostrpc::program;

void __hostrpc_host_too_many_threads(uint32_t wanted) {
  const uint32_t capacity = layout.threads.capacity;
  __hostrpc_tell("warning",
                 Message("a parallel region asks for %u threads and gets %u, %s", wanted, capacity,
                         capacity == resident ? "which is all that the device can run at once"
                                              : "as the device has no memory for more stacks and "
                                                "threadprivate variables")
                     .text);
}

void __hostrpc_host_region_ended(const char *place, uint32_t threads, uint64_t start_time) {
  __hostrpc_note_region(place, threads, __hostrpc_host_wall_time() - start_time);
}
