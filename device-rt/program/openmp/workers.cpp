// The threads that run a team's regions, and how they wait for each other.
//
// Only a block's first thread, its leader, deals with other blocks. The rest wait at the block's
// barrier. The last block of a team may have threads that are not in it, and these must take part
// in that barrier too. So a region always uses it twice in a row, which they can follow blindly.
#include "device-rt/program/openmp/team.h"

using namespace hostrpc::program;

namespace {

bool is_leader() { return __hostrpc_gpu_lane() == 0; }
uint32_t team_block() { return __hostrpc_gpu_block() - 1; }

template <typename Action>
void as_leader(Action action) {
  __hostrpc_gpu_sync();
  if (is_leader()) action();
  __hostrpc_gpu_sync();
}

// The arrivals add up to the top bit, so the word needs no reset.
void meet_other_blocks(uint32_t blocks) {
  constexpr uint32_t kTopBit = 0x8000'0000;
  __hostrpc_gpu_fence();
  const uint32_t before = fetch_add(team().barrier, team_block() == 0 ? kTopBit - (blocks - 1) : 1);
  await([&] { return ((load(team().barrier) ^ before) & kTopBit) != 0; });
}

uint32_t threads_of(uint64_t order) { return static_cast<uint32_t>(order); }

void await_order(uint64_t last) {
  const uint32_t first_thread = team_block() * block_threads();
  await([&] {
    const uint64_t order = load(team().order);
    const bool is_for_block = order != last && threads_of(order) > first_thread;
    last = order;
    return is_for_block;
  });
}

void run_region(uint32_t thread, uint64_t order) {
  member = {thread, threads_of(order), 0, team().loops_begun, ControlsAt::kTeam};
  if (thread != 0) {
    __hostrpc_stack_top = __hostrpc_layout.threads.stacks + thread * team().stack_bytes;
    __hostrpc_stack_limit = __hostrpc_stack_top - team().stack_bytes;
  }
  __hostrpc_run_region(team().region, team().arguments);
  if (block_of(threads_of(order)) == team_block())
    as_leader([&] { store(team().last_ended, order); });
}

void follow_region(uint64_t order) {
  do as_leader([] {});
  while (load(team().last_ended) != order);
}

}  // namespace

extern "C" {

constinit thread_local char *__hostrpc_stack_top;
constinit thread_local char *__hostrpc_stack_limit;

uint32_t __hostrpc_thread_index() {
  if (__hostrpc_gpu_block() == 0) return 0;
  return team_block() * block_threads() + (__hostrpc_gpu_lane() >> __hostrpc_gpu_lane_bits());
}

// It must have no locals in memory, as it is what gives a thread its stack.
[[gnu::noinline]] void __hostrpc_work() {
  const uint32_t thread = __hostrpc_thread_index();
  bool has_locals = thread == 0;
  for (uint64_t order = 0;;) {
    as_leader([&] {
      if (order != 0) {
        __hostrpc_gpu_fence();
        fetch_add(team().finished_blocks, 1U);
      }
      await_order(order);
    });
    order = load(team().order);
    if (threads_of(order) == kStop) return;
    if (thread < threads_of(order)) {
      if (!has_locals) __hostrpc_start_thread_locals();
      has_locals = true;
      run_region(thread, order);
    } else if ((thread & -__hostrpc_gpu_threads_in_step()) >= threads_of(order)) {
      follow_region(order);
    }
  }
}

[[gnu::noinline]] void __hostrpc_collective_barrier() {
  if (member.threads == 1) return;
  member.next_single = 0;
  const uint32_t blocks = blocks_for(member.threads);
  as_leader([&] {
    if (blocks != 1) meet_other_blocks(blocks);
  });
}

[[gnu::noinline]] void *__hostrpc_collective_broadcast(void *own, bool is_source) {
  if (member.threads == 1) return own;
  if (is_source) team().broadcast = own;
  __hostrpc_collective_barrier();
  return team().broadcast;
}

// The tree's shape depends only on the count of threads, so a sum is the same in every run.
[[gnu::noinline]] void *__hostrpc_collective_partner(uint32_t distance, void *own) {
  const uint32_t thread = member.number;
  const uint32_t rank = thread & (2 * distance - 1);
  const bool takes = rank == 0 && thread + distance < member.threads;
  if (distance < block_threads()) {
    void **results = __hostrpc_layout.threads.partial_results;
    if (distance == 1) results[thread] = own;
    as_leader([] {});
    return takes ? results[thread + distance] : nullptr;
  }
  if (rank == distance) publish(team().block_results[team_block()], own);
  if (!takes) return nullptr;
  void *&place = team().block_results[block_of(thread + distance)];
  void *other = nullptr;
  await([&] { return (other = load(place)) != nullptr; });
  store<void *>(place, nullptr);
  return other;
}
}
