// Lanes, and the operations in which the lanes of a warp meet. Nothing here switches fibers.
#pragma once

#include <bit>
#include <boost/context/fiber.hpp>
#include <csetjmp>
#include <cstdint>

#include "cpu-device/common/lane_abi.h"

namespace hostrpc::cpu {

class Block;
struct Warp;

struct WarpRequest {
  WarpOp operation;
  uint32_t mask;
  uint64_t value;
  uint32_t shuffle_lane;
  uint32_t shuffle_clamp;
  uint64_t outside_value;  // What a shuffle gives if its source does not take part.
};

struct BusAccess {
  BusEvent event;  // kFence before the first access.
  uint64_t address;
};

struct Lane {
  Registers registers;
  Block *block;
  Warp *warp;
  boost::context::fiber context;  // Empty before the lane starts and while it runs.
  const void *entry_frame;        // The frame that called the kernel.
  std::jmp_buf *exit_point;       // In that frame.
  uint64_t call_path;             // Where it waits for its active mask.
  WarpRequest request;
  // The request's value when the lane last converged, as the lane may since have gone on.
  uint64_t converged_value;
  uint64_t result;
  BusAccess last_bus_access;

  uint32_t bit() const { return 1U << registers.laneid; }
};

// A live lane is either running or in exactly one of the masks after `alive`.
struct Warp {
  Lane *lanes = nullptr;
  uint32_t alive = 0;
  uint32_t ready = 0;
  uint32_t yielded = 0;     // Until the block's next turn.
  uint32_t converging = 0;  // At activemask, or before a shuffle whose mask leaves out live lanes.
  uint32_t meeting = 0;     // At a shuffle, vote, match or __syncwarp.
  uint32_t at_barrier = 0;

  // If every live lane that `request` names has made it too, gives each its result and readies it.
  void try_to_meet(const WarpRequest &request);

  // Readies these converging lanes, each with the mask of those of them that are at the same place.
  void converge(uint32_t group);

  // A GPU's shuffle reads any lane that runs the instruction with it, whatever the mask. Those are
  // `converged`, with which `lane` has just resumed.
  void read_outside_mask(Lane &lane, uint32_t converged) const;
};

// The result of a request that no other live lane takes part in.
uint64_t result_when_alone(const WarpRequest &request, uint32_t lane);

template <typename Visit>
void for_each_bit(uint32_t mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(std::countr_zero(mask));
}

}  // namespace hostrpc::cpu
