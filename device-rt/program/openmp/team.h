// The state of OpenMP's runtime. One team runs at a time; a region within it has one thread.
#pragma once

#include "device-rt/program/library.h"
#include "device-rt/program/openmp/gpu.h"

namespace hostrpc::program {

// clang passes these to most of the runtime's functions, which have no use for them.
struct Source;
using GlobalId = int32_t;

// A team's share in a loop whose chunks are handed out, or that is ordered.
struct SharedLoop {
  uint64_t next_chunk;
  uint64_t turn;     // The iteration that may enter its ordered block.
  uint32_t leavers;  // The threads that have found no chunk left.
  uint32_t round;    // The number of the loop that may use this, less its place in the ring.
};

struct Team {
  // With nowait, threads may be this many loops apart.
  static constexpr uint32_t kLoops = 8;
  // Streams share these by their addresses.
  static constexpr uint32_t kStreamLocks = 127;
  // Words that are polled have a cache line each.
  static constexpr unsigned kLine = 128;

  alignas(kLine) uint64_t order;  // A serial number, above the count of threads that are to run.

  alignas(kLine) uint32_t threads;  // 0 outside a team's region.
  uint32_t region;
  void *arguments;
  uint64_t stack_bytes;
  Controls controls;
  uint16_t loops_begun;
  void *broadcast;
  uint64_t last_ended;  // The last order that the threads of a partly used block have carried out.

  alignas(kLine) uint32_t barrier;
  alignas(kLine) uint32_t finished_blocks;
  alignas(kLine) Lock library;
  NestedLock streams[kStreamLocks];
  alignas(kLine) SharedLoop loops[kLoops];
  void *block_results[kMostBlocks];
};

enum class ControlsAt : uint8_t { kStart, kTeam, kThread };

// A thread in its innermost region. This is small, as every region sets every thread's.
struct Member {
  uint32_t number = 0;
  uint32_t threads = 1;
  uint32_t next_single = 0;  // The thread that is to run it.
  uint16_t loops_begun = 0;
  ControlsAt controls = ControlsAt::kStart;
};

// A thread's part in a loop whose chunks it asks for. Iterations count from 0.
struct Loop {
  uint64_t first;  // clang's number for iteration 0.
  uint64_t last;
  uint64_t chunk;      // 0 for one chunk for each thread.
  uint64_t ticket;     // If static, the thread's next chunk. If guided, the first of a round,
  uint64_t position;   // and that round's first iteration.
  uint64_t iteration;  // The one that is running, in an ordered loop.
  Schedule schedule = Schedule::kStatic;
  bool is_shared;
  bool has_had_turn;
  uint8_t place;  // In the team's ring.
};

// NOLINTBEGIN(bugprone-dynamic-static-initializers): these are constinit.
extern constinit thread_local Member member;
extern constinit thread_local Controls own_controls;
extern constinit thread_local Loop loop;
// NOLINTEND(bugprone-dynamic-static-initializers)

}  // namespace hostrpc::program

extern "C" {

// The link keeps it in the device's own memory, out of the way of pages that move to the host.
extern hostrpc::program::Team __hostrpc_team;

// A thread's number in the team. The initial thread is 0, and shares its variables with the team's
// first thread, as the two never run at once.
[[gnu::const]] uint32_t __hostrpc_thread_index();

// All of a team's threads must call these, even if it has only one: a test around such a call could
// be merged with another, and keep a wave's lanes apart until after it.
void __hostrpc_collective_barrier();
// Returns the source's `own`, after a barrier.
void *__hostrpc_collective_broadcast(void *own, bool is_source);
// Returns the partial result, if any, that the thread is to combine with its own in that step.
void *__hostrpc_collective_partner(uint32_t distance, void *own);

// Runs the threads of the blocks but the first.
void __hostrpc_work();
// The link defines these. The first gives a thread's variables their initial values.
void __hostrpc_start_thread_locals();
void __hostrpc_run_region(uint32_t region, void *arguments);
extern constinit thread_local char *__hostrpc_stack_top;
extern constinit thread_local char *__hostrpc_stack_limit;
}

namespace hostrpc::program {

constexpr uint32_t kStop = UINT32_MAX;  // In an order, for the count of threads.

inline Team &team() { return __hostrpc_team; }

inline uint32_t block_threads() { return kBlockLanes >> __hostrpc_gpu_lane_bits(); }
inline uint32_t block_of(uint32_t thread) {
  return (thread << __hostrpc_gpu_lane_bits()) / kBlockLanes;
}
inline uint32_t blocks_for(uint32_t threads) { return block_of(threads - 1) + 1; }

// A callback or a signal's handler holds the C library's lock. If it waits for one of the
// program's, whose holder needs the library's, neither can go on. This makes that an error.
class DeadlockWatch {
 public:
  // Call it while waiting. `progress` changes whenever the awaited lock changes hands.
  void operator()(uint32_t progress) {
    if (__hostrpc_team_lock_depth() != 0) check(progress);
  }

 private:
  void check(uint32_t progress);

  uint32_t progress_ = 0;
  uint64_t since_ = 0;
};

inline Controls controls() {
  switch (member.controls) {
    case ControlsAt::kStart: return __hostrpc_layout.threads.controls;
    case ControlsAt::kTeam: return team().controls;
    default: return own_controls;
  }
}

inline Controls &controls_to_change() {
  own_controls = controls();
  member.controls = ControlsAt::kThread;
  return own_controls;
}

}  // namespace hostrpc::program
