// A resident block. Its lanes are fibers on one worker's thread, which switch straight to each
// other and go back to the worker only when all that could run have yielded.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "cpu-device/common/protocol.h"
#include "cpu-device/device/hostile/adversary.h"
#include "cpu-device/device/pools.h"
#include "cpu-device/device/warp.h"

namespace hostrpc::cpu {

struct Launch;

inline thread_local Lane *current_lane = nullptr;

// How many volatile or atomic reads a lane makes before it lets others run.
inline constexpr int32_t kPollsPerTurn = 16;

// One block of a launch, with the memory that it holds while it is resident.
struct Assignment {
  Launch *launch;
  const Grid *grid;
  uint64_t parameters;
  uint64_t index;
  uint64_t shared_memory;
  std::vector<Stack> stacks;  // The free stacks. Lanes that never wait run on the same one.
  uint64_t *workspace;
};

class Block {
 public:
  void start(Assignment assignment, uint32_t worker);

  // Runs until every live lane has yielded or waits for one that has.
  void run_turn();

  const Grid &grid() const { return *assignment_.grid; }
  Assignment &assignment() { return assignment_; }
  bool is_finished() const { return alive_ == 0; }
  uint32_t yielded_lanes() const { return yielded_; }

  // The running lane calls these.
  bool has_others_to_run(const Lane &lane) const {
    return (yielded_ | waking_warps_ | lane.warp->ready | lane.warp->converging) != 0;
  }
  void yield(Lane &lane);
  uint32_t active_mask(Lane &lane, uint64_t call_path);
  uint64_t meet(Lane &lane);  // With its request set.
  uint64_t barrier(Lane &lane, BarrierOp operation, uint32_t id, bool predicate);

  // In hostile mode only.
  BlockCausality &causality() { return *causality_; }
  void step_aside(Lane &lane);  // Unlike a yield, it may run again in this turn.

 private:
  using Fiber = boost::context::fiber;

  Lane *pick_next();
  Lane *pick_at_random();
  void wait(Lane &lane);
  void switch_to(Lane *next, Fiber &save_in);
  Fiber &context_of(Lane *lane) { return lane ? lane->context : worker_; }
  [[gnu::noinline]] void add_fiber(Lane &lane);
  Fiber run_lanes(Fiber &&from);
  void retire(Lane &lane);
  void release_barrier_if_full();
  [[noreturn]] void report_deadlock();

  Assignment assignment_{};
  std::vector<Lane> lanes_;
  std::array<Warp, kMaxBlockLanes / kWarpLanes> warps_;
  uint32_t warp_count_ = 0;
  Warp *running_warp_ = nullptr;
  uint32_t waking_warps_ = 0;  // Other warps that may have ready lanes.
  uint32_t alive_ = 0;
  uint32_t yielded_ = 0;

  struct Tally {
    uint32_t id, arrived, agreed;
  };
  Tally barrier_{};
  Tally released_barrier_{};  // Valid until every lane is at the next barrier.

  Fiber worker_;
  Fiber *switched_from_ = nullptr;  // Where the fiber that is switched to saves the one before it.
  std::unique_ptr<BlockCausality> causality_;
};

}  // namespace hostrpc::cpu
