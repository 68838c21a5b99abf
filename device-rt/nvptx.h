// The intrinsics that the device runtime needs, for NVIDIA GPUs from sm_70 on.
#pragma once

#include <hostrpc/wire.h>

extern "C" void __assertfail(const char *message, const char *file, unsigned line,
                             const char *function, size_t char_size);

namespace hostrpc::gpu {

using LaneMask = uint32_t;

template <typename T>
using Global = __attribute__((address_space(1))) T;

template <typename T>
using Shared = __attribute__((address_space(3))) T;

constexpr int kStateScope = __MEMORY_SCOPE_SYSTEM;
constexpr bool kOverlapsVolatileAccesses = true;

inline uint32_t lane_id() { return __nvvm_read_ptx_sreg_laneid(); }

inline uint32_t block_size() {
  return __nvvm_read_ptx_sreg_ntid_x() * __nvvm_read_ptx_sreg_ntid_y() *
         __nvvm_read_ptx_sreg_ntid_z();
}

inline uint32_t rank_in_block() {
  return __nvvm_read_ptx_sreg_tid_x() +
         __nvvm_read_ptx_sreg_ntid_x() *
             (__nvvm_read_ptx_sreg_tid_y() +
              __nvvm_read_ptx_sreg_ntid_y() * __nvvm_read_ptx_sreg_tid_z());
}

inline wire::Origin origin() {
  const auto index = [](int value) { return static_cast<uint32_t>(value); };
  return {{index(__nvvm_read_ptx_sreg_ctaid_x()), index(__nvvm_read_ptx_sreg_ctaid_y()),
           index(__nvvm_read_ptx_sreg_ctaid_z())},
          {index(__nvvm_read_ptx_sreg_tid_x()), index(__nvvm_read_ptx_sreg_tid_y()),
           index(__nvvm_read_ptx_sreg_tid_z())}};
}

// Differs between launches that run at the same time.
inline uint64_t launch_id() { return static_cast<uint32_t>(__nvvm_read_ptx_sreg_gridid()); }

// Differs between most warps that run at the same time.
inline uint32_t warp_hint() {
  return __nvvm_read_ptx_sreg_smid() * 67 + __nvvm_read_ptx_sreg_warpid();
}

// The lanes that are executing this together.
inline LaneMask converged_lanes() { return __nvvm_activemask(); }

inline LaneMask lanes_with(LaneMask lanes, uint32_t key) {
  return __nvvm_match_any_sync_i32(lanes, key);
}

inline uint32_t shuffle(LaneMask lanes, uint32_t value, uint32_t from_lane) {
  return __nvvm_shfl_sync_idx_i32(lanes, static_cast<int>(value), static_cast<int>(from_lane), 31);
}

inline LaneMask ballot(LaneMask lanes, bool vote) { return __nvvm_vote_ballot_sync(lanes, vote); }

// Waits for every thread of the block that has not exited, and counts them.
inline uint32_t sync_and_count_block() { return __nvvm_bar0_popc(1); }

inline void sync_block() { __syncthreads(); }

inline void sync_lanes(LaneMask lanes) { __nvvm_bar_warp_sync(lanes); }

inline void sleep_ns(uint32_t nanoseconds) { __nvvm_nanosleep(nanoseconds); }

// A sleep may last twice as long as was asked.
inline void wait_cycles(uint32_t count) {
  if (count == 0) return;
  for (const uint32_t start = __nvvm_read_ptx_sreg_clock();
       __nvvm_read_ptx_sreg_clock() - start < count;)
    continue;
}

inline bool is_constant(const void *address) { return __nvvm_isspacep_const(address); }

// No other thread can use such an address.
inline bool is_private(const void *address) { return __nvvm_isspacep_local(address); }

inline bool is_shared(const void *address) { return __nvvm_isspacep_shared(address); }

[[noreturn]] inline void fail(const char *message) {
  __assertfail(message, "libhostrpc", 0, "host call", 1);
  __builtin_trap();
}

[[noreturn]] inline void fail_after_exception() { fail("no host function throws"); }

}  // namespace hostrpc::gpu

#include "device-rt/builtins.h"
