// What device code imports: the stand-in's intrinsics, and what the pass and clang would add.
#include "test/lockstep/wave.h"

using hostrpc::lockstep::Wave;

namespace hostrpc::gpu {
namespace {

// The active lanes that pass `wanted`.
LaneMask lanes_passing(uint32_t value, uint32_t wanted) {
  const Wave::Offers &offers = Wave::running()->exchange(value);
  LaneMask found = 0;
  lockstep::for_each_lane(Wave::running()->active(), [&](uint32_t lane) {
    found |= LaneMask{offers[lane] == wanted} << lane;
  });
  return found;
}

void require_active(LaneMask lanes) {
  if ((lanes & ~Wave::running()->active()) != 0) fail("a wave operation names an inactive lane");
}

}  // namespace

uint32_t lane_id() { return Wave::running()->lane(); }
uint32_t block_size() { return Wave::running()->width(); }

LaneMask converged_lanes() { return lanes_passing(0, 0); }
LaneMask lanes_with(LaneMask lanes, uint32_t key) { return lanes & lanes_passing(key, key); }
LaneMask ballot(LaneMask lanes, bool vote) { return lanes & lanes_passing(vote ? 1 : 0, 1); }

uint32_t shuffle(LaneMask lanes, uint32_t value, uint32_t from_lane) {
  if (from_lane >= block_size() || (lanes >> from_lane & lanes >> lane_id() & 1) == 0)
    fail("a shuffle's mask leaves out its source or its caller");
  require_active(lanes);
  return Wave::running()->exchange(value)[from_lane];
}

void sync_lanes(LaneMask lanes) {
  require_active(lanes);
  Wave::running()->exchange(0);
}

void fail(const char *message) { Wave::running()->fail(message); }

}  // namespace hostrpc::gpu

extern "C" {

// If this call is all that a block has, it returns to the next block.
void __sanitizer_cov_trace_pc() {
  if (Wave *wave = Wave::running())
    wave->stop_at(reinterpret_cast<uintptr_t>(__builtin_return_address(0)) - 1);
}

void *__hostrpc_frame_bytes(size_t size) { return Wave::running()->frame_bytes(size); }

// The tests' kernels have no heap.
bool __hostrpc_find_heap_block(uint64_t /*pointer*/, uint64_t * /*base*/, uint64_t * /*size*/) {
  return false;
}
}
