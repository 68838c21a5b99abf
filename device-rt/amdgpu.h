// The intrinsics that the device runtime needs, for AMD GPUs from gfx900 on. One bitcode file
// serves them all, at both wave widths: in a wave of 32, the upper half of a mask is zero.
#pragma once

#include <hostrpc/wire.h>

// See <hostrpc/device/turns.h>. The lanes that are active are therefore always one group.
#define HOSTRPC_LOCKSTEP

namespace hostrpc::gpu {

using LaneMask = uint64_t;

template <typename T>
using Global = __attribute__((address_space(1))) T;

template <typename T>
using Shared = __attribute__((address_space(3))) T;

// At system scope, some of these operations would become loops of compare-and-swap.
constexpr int kStateScope = __MEMORY_SCOPE_DEVICE;
// The compiler waits for each to complete.
constexpr bool kOverlapsVolatileAccesses = false;

inline uint32_t lane_id() {
  return __builtin_amdgcn_mbcnt_hi(~0U, __builtin_amdgcn_mbcnt_lo(~0U, 0));
}

// From the dispatch packet, which unlike the hidden arguments is the same in every version of the
// code object.
inline uint32_t block_extent(int dimension) {
  using Field = const __attribute__((address_space(4))) uint16_t;
  return static_cast<Field *>(__builtin_amdgcn_dispatch_ptr())[2 + dimension];
}

inline uint32_t block_size() { return block_extent(0) * block_extent(1) * block_extent(2); }

inline uint32_t rank_in_block() {
  return __builtin_amdgcn_workitem_id_x() +
         block_extent(0) * (__builtin_amdgcn_workitem_id_y() +
                            block_extent(1) * __builtin_amdgcn_workitem_id_z());
}

inline wire::Origin origin() {
  return {{__builtin_amdgcn_workgroup_id_x(), __builtin_amdgcn_workgroup_id_y(),
           __builtin_amdgcn_workgroup_id_z()},
          {__builtin_amdgcn_workitem_id_x(), __builtin_amdgcn_workitem_id_y(),
           __builtin_amdgcn_workitem_id_z()}};
}

// Differs between launches that run at the same time, as each holds its packet until it ends.
inline uint64_t launch_id() { return reinterpret_cast<uint64_t>(__builtin_amdgcn_dispatch_ptr()); }

// Differs between most waves that run at the same time. The register that names a wave's place is
// not the same in any two generations.
inline uint32_t warp_hint() {
  const uint32_t block = __builtin_amdgcn_workgroup_id_x() +
                         29 * __builtin_amdgcn_workgroup_id_y() +
                         107 * __builtin_amdgcn_workgroup_id_z();
  return block * 67 + rank_in_block() / 32;
}

// clang's builtin for this asks for one wave width.
LaneMask ballot_of_active(bool vote) __asm("llvm.amdgcn.ballot.i64");

inline LaneMask converged_lanes() { return ballot_of_active(true); }
inline LaneMask lanes_with(LaneMask lanes, uint32_t /*key*/) { return lanes; }

inline LaneMask ballot(LaneMask lanes, bool vote) { return lanes & ballot_of_active(vote); }

// All active lanes name the same source. A permute would not cross the halves of a wave of 64 on
// gfx10 and gfx11.
inline uint32_t shuffle(LaneMask /*lanes*/, uint32_t value, uint32_t from_lane) {
  return __builtin_amdgcn_readlane(static_cast<int>(value), static_cast<int>(from_lane));
}

inline void sync_lanes(LaneMask /*lanes*/) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

inline void sync_block() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

// Waits for every thread of the block that has not exited, and counts them. Another sync_block()
// must come before the next.
inline uint32_t sync_and_count_block() {
  [[clang::loader_uninitialized]] static Shared<uint32_t> count;
  __scoped_atomic_store_n(&count, 0, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
  sync_block();
  __scoped_atomic_fetch_add(&count, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
  sync_block();
  return __scoped_atomic_load_n(&count, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
}

// The instruction takes only a constant: here 512 cycles, or a quarter of a microsecond at 2 GHz.
inline void sleep_ns(uint32_t nanoseconds) {
  constexpr uint32_t kStepNs = 256;
#pragma nounroll
  for (uint32_t slept = 0; slept < nanoseconds; slept += kStepNs) __builtin_amdgcn_s_sleep(8);
}

inline void wait_cycles(uint32_t count) {
  constexpr uint32_t kStepCycles = 64;
#pragma nounroll
  for (uint32_t waited = 0; waited < count; waited += kStepCycles) __builtin_amdgcn_s_sleep(1);
}

// Constant memory is part of global memory. The host knows it from the image's table of variables.
inline bool is_constant(const void * /*address*/) { return false; }

// clang's builtins take only a pointer that names the flat address space, and only such a cast can.
inline auto as_flat(const void *address) {
  return (const __attribute__((address_space(0))) void *)address;
}

// No other thread can use such an address.
inline bool is_private(const void *address) {
  return __builtin_amdgcn_is_private(as_flat(address));
}

inline bool is_shared(const void *address) { return __builtin_amdgcn_is_shared(as_flat(address)); }

// Without a ring, only HIP's hostcall could print the message, and every kernel would then need
// PCIe atomics.
[[noreturn]] inline void fail(const char * /*message*/) { __builtin_trap(); }
[[noreturn]] inline void fail_after_exception() { __builtin_trap(); }

}  // namespace hostrpc::gpu

#include "device-rt/builtins.h"
