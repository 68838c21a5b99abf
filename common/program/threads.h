// What the launcher, the link and the device agree on for a program with OpenMP.
#pragma once

#include <stdint.h>

namespace hostrpc::program {

// The kernel's first block holds only the initial thread. The others hold the teams.
constexpr uint32_t kBlockLanes = 256;
constexpr uint32_t kMostBlocks = 4096;

// What a region needs in the frame of the function that starts it.
constexpr uint64_t kRegionBytes = 160;

// The values of omp_sched_t.
enum class Schedule : uint32_t { kStatic = 1, kDynamic, kGuided, kAuto };
constexpr uint32_t kMonotonic = 0x8000'0000;

// OpenMP's internal control variables.
struct Controls {
  int threads;
  uint32_t schedule;  // A Schedule, perhaps with kMonotonic.
  int chunk;          // 0 for the schedule's default.
  int level;
  bool is_dynamic;
  bool allows_teams;
};

// What the link has found.
struct ThreadNeeds {
  uint64_t uses_openmp = 0;
  uint64_t block_threads = 0;  // 0 if the program has no parallel region.
  uint64_t local_bytes = 0;    // For one thread's thread-local variables.
  // The deepest chain of frames in a region, and whether recursion or alloca can add to it.
  uint64_t stack_bytes = 0;
  uint64_t stack_can_grow = 0;
};

struct Threads {
  // Each thread-local variable is an array, so that neighbouring lanes have neighbouring copies.
  char *locals;
  void **partial_results;  // One for each thread.
  // A team's threads divide these, except the first, which goes on with the program's stack.
  char *stacks;
  uint64_t stacks_bytes;
  uint64_t most_stack_bytes;
  uint32_t capacity;  // The threads that are resident and have memory.
  uint32_t limit;     // OMP_THREAD_LIMIT
  Controls controls;
  bool reports_regions;
};

}  // namespace hostrpc::program
