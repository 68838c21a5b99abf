// The intrinsics with which the device runtime runs on the waves of test/lockstep/wave.h. A block
// is one wave, and all memory is global.
#pragma once

#include <hostrpc/wire.h>

#define HOSTRPC_LOCKSTEP

namespace hostrpc::gpu {

using LaneMask = uint64_t;

template <typename T>
using Global = T;

template <typename T>
using Shared = T;

constexpr int kStateScope = __MEMORY_SCOPE_SYSTEM;
constexpr bool kOverlapsVolatileAccesses = false;

uint32_t lane_id();
uint32_t block_size();
inline uint32_t rank_in_block() { return lane_id(); }
inline wire::Origin origin() { return {{0, 0, 0}, {lane_id(), 0, 0}}; }
inline uint64_t launch_id() { return 0; }

// The worst of hints: every wave tries the same mailbox first.
inline uint32_t warp_hint() { return 0; }

// These never wait. Lanes in lockstep are either here already or cannot come.
LaneMask converged_lanes();
LaneMask lanes_with(LaneMask lanes, uint32_t key);
uint32_t shuffle(LaneMask lanes, uint32_t value, uint32_t from_lane);
LaneMask ballot(LaneMask lanes, bool vote);
void sync_lanes(LaneMask lanes);

inline uint32_t sync_and_count_block() { return __builtin_popcountg(ballot(~LaneMask{0}, true)); }
inline void sync_block() { sync_and_count_block(); }

// A wave sleeps as a whole, so this gives no other lane a turn.
inline void sleep_ns(uint32_t /*nanoseconds*/) {}
inline void wait_cycles(uint32_t /*count*/) {}

inline bool is_constant(const void * /*address*/) { return false; }
inline bool is_private(const void * /*address*/) { return false; }
inline bool is_shared(const void * /*address*/) { return false; }

// Not marked noreturn, as control_flow.h would take that for a way out of the caller.
void fail(const char *message);
constexpr const char *kHasThrown = "a host function has thrown";
inline void fail_after_exception() { fail(kHasThrown); }

}  // namespace hostrpc::gpu

#include "device-rt/builtins.h"
