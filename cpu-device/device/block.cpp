#include "cpu-device/device/block.h"

#include <span>
#include <utility>

#include "cpu-device/device/host_link.h"

namespace hostrpc::cpu {
namespace {

// Lends a fiber one of its block's stacks.
struct StackLoan {
  std::vector<Stack> *stacks;

  boost::context::stack_context allocate() const {
    boost::context::stack_context context;
    context.sp = reinterpret_cast<void *>(stacks->back().top);
    context.size = stacks->back().bytes;
    stacks->pop_back();
    return context;
  }
  void deallocate(boost::context::stack_context &context) const {
    stacks->push_back({reinterpret_cast<uint64_t>(context.sp), context.size});
  }
};

Extent position_of(uint64_t index, const Extent &extent) {
  return {static_cast<uint32_t>(index % extent[0]),
          static_cast<uint32_t>(index / extent[0] % extent[1]),
          static_cast<uint32_t>(index / extent[0] / extent[1])};
}

void advance(Extent &position, const Extent &extent) {
  for (size_t axis = 0; axis < 3 && ++position[axis] == extent[axis]; ++axis) position[axis] = 0;
}

}  // namespace

void Block::start(Assignment assignment, uint32_t worker) {
  assignment_ = std::move(assignment);
  alive_ = assignment_.stacks.size();
  warp_count_ = (alive_ + kWarpLanes - 1) / kWarpLanes;
  if (lanes_.size() < alive_) lanes_.resize(alive_);
  if (adversary) causality_ = adversary->start_block(grid(), assignment_.index, alive_);

  Registers registers{};
  registers.ntid = grid().lanes;
  registers.ctaid = position_of(assignment_.index, grid().blocks);
  registers.nctaid = grid().blocks;
  registers.smid = worker % kMaxMultiprocessors;
  registers.workspace = reinterpret_cast<uint64_t>(assignment_.workspace);
  registers.gridid = static_cast<uint32_t>(grid().id);
  registers.dynamic_smem_size = grid().dynamic_shared_bytes;
  registers.shared_memory = assignment_.shared_memory;
  registers.polls_left = kPollsPerTurn;
  Extent tid{};
  for (uint32_t index = 0; index < alive_; ++index, advance(tid, registers.ntid)) {
    Lane &lane = lanes_[index];
    lane.registers = registers;
    lane.registers.tid = tid;
    lane.registers.laneid = index % kWarpLanes;
    lane.registers.warpid = index / kWarpLanes;
    lane.last_bus_access = {};
    lane.block = this;
    lane.warp = &warps_[index / kWarpLanes];
    if (index % kWarpLanes == 0) lane.warp->lanes = &lane;
    lane.warp->alive |= lane.bit();
    lane.warp->yielded |= lane.bit();
  }
}

void Block::run_turn() {
  for (uint32_t index = 0; index < warp_count_; ++index) {
    warps_[index].ready = std::exchange(warps_[index].yielded, 0);
    if (warps_[index].ready != 0) waking_warps_ |= 1U << index;
  }
  yielded_ = 0;
  running_warp_ = &warps_[std::countr_zero(waking_warps_)];
  waking_warps_ &= waking_warps_ - 1;
  switch_to(pick_next(), worker_);
  if (alive_ != 0 && yielded_ == 0) report_deadlock();
}

void Block::yield(Lane &lane) {
  lane.warp->yielded |= lane.bit();
  ++yielded_;
  wait(lane);
}

void Block::step_aside(Lane &lane) {
  lane.warp->ready |= lane.bit();
  wait(lane);
}

uint32_t Block::active_mask(Lane &lane, uint64_t call_path) {
  lane.call_path = call_path;
  lane.warp->converging |= lane.bit();
  wait(lane);
  return lane.result;
}

uint64_t Block::meet(Lane &lane) {
  lane.warp->meeting |= lane.bit();
  lane.warp->try_to_meet(lane.request);
  wait(lane);
  return lane.result;
}

uint64_t Block::barrier(Lane &lane, BarrierOp operation, uint32_t id, bool predicate) {
  if (barrier_.arrived != 0 && barrier_.id != id) {
    fail_lane(Outcome::kTrap, "deadlock: the threads of a block wait at different barriers");
  }
  barrier_ = {id, barrier_.arrived + 1, barrier_.agreed + predicate};
  lane.warp->at_barrier |= lane.bit();
  release_barrier_if_full();
  wait(lane);
  if (operation == BarrierOp::kAnd) return released_barrier_.agreed == released_barrier_.arrived;
  if (operation == BarrierOp::kOr) return released_barrier_.agreed != 0;
  return released_barrier_.agreed;
}

void Block::release_barrier_if_full() {
  if (barrier_.arrived == 0 || barrier_.arrived != alive_) return;
  released_barrier_ = std::exchange(barrier_, {});
  for (uint32_t index = 0; index < warp_count_; ++index) {
    warps_[index].ready |= std::exchange(warps_[index].at_barrier, 0);
    if (&warps_[index] != running_warp_) waking_warps_ |= 1U << index;
  }
}

// A warp runs until none of its lanes can, and only then do those at activemask go on together.
Lane *Block::pick_next() {
  if (adversary) [[unlikely]]
    return pick_at_random();
  for (;;) {
    Warp &warp = *running_warp_;
    if (warp.ready == 0 && warp.converging != 0) warp.converge(warp.converging);
    if (warp.ready != 0) {
      Lane *next = &warp.lanes[std::countr_zero(warp.ready)];
      warp.ready &= warp.ready - 1;
      return next;
    }
    if (waking_warps_ == 0) return nullptr;
    running_warp_ = &warps_[std::countr_zero(waking_warps_)];
    waking_warps_ &= waking_warps_ - 1;
  }
}

// After a switch the processor mispredicts every return, so the waits add no frame of their own.
[[gnu::always_inline]] inline void Block::wait(Lane &lane) {
  Lane *next = pick_next();
  if (next != &lane) switch_to(next, lane.context);
}

[[gnu::always_inline]] inline void Block::switch_to(Lane *next, Fiber &save_in) {
  if (next && !next->context) add_fiber(*next);
  switched_from_ = &save_in;
  current_lane = next;
  Fiber from = std::move(context_of(next)).resume();
  if (from) switched_from_->swap(from);
}

void Block::add_fiber(Lane &lane) {
  lane.context = Fiber(std::allocator_arg, StackLoan{&assignment_.stacks},
                       [this](Fiber &&from) { return run_lanes(std::move(from)); });
}

// When a lane ends and the next has not started, that one takes over the fiber with no switch.
Block::Fiber Block::run_lanes(Fiber &&from) {
  *switched_from_ = std::move(from);
  const auto entry = reinterpret_cast<void (*)(uint64_t)>(grid().entry);
  const auto pass_on = [this] {
    retire(*current_lane);
    current_lane = pick_next();
  };
  std::jmp_buf exit_point;
  if (setjmp(exit_point) != 0) pass_on();
  while (current_lane && !current_lane->context) {
    current_lane->entry_frame = __builtin_frame_address(0);
    current_lane->exit_point = &exit_point;
    entry(assignment_.parameters);
    pass_on();
  }
  return std::move(context_of(current_lane));
}

// The lanes that waited for `lane` no longer do.
void Block::retire(Lane &lane) {
  Warp &warp = *lane.warp;
  warp.alive &= ~lane.bit();
  --alive_;
  for_each_bit(warp.meeting, [&](int other) {
    if (warp.meeting >> other & 1) warp.try_to_meet(warp.lanes[other].request);
  });
  release_barrier_if_full();
}

void Block::report_deadlock() {
  // Barriers alone cannot deadlock, so some lane is in a warp's meeting.
  for (const Warp &warp : std::span(warps_).first(warp_count_)) {
    if (warp.meeting != 0) current_lane = &warp.lanes[std::countr_zero(warp.meeting)];
  }
  fail_lane(Outcome::kTrap, "deadlock: a warp operation waits for threads that wait elsewhere");
}

}  // namespace hostrpc::cpu
