// The intrinsics for OpenMP's x86-64 device, whose regions run on threads of the host's process.
// Each thread is a warp of one lane, and there is one kind of memory.
#pragma once

#include <hostrpc/wire.h>

extern "C" {
int omp_get_team_num();
int omp_get_thread_num();
}

namespace hostrpc::gpu {

using LaneMask = uint32_t;

template <typename T>
using Global = T;

template <typename T>
using Shared = T;

constexpr int kStateScope = __MEMORY_SCOPE_SYSTEM;
constexpr bool kOverlapsVolatileAccesses = true;

inline uint32_t lane_id() { return 0; }
inline uint32_t block_size() { return 1; }
inline uint32_t rank_in_block() { return 0; }

inline wire::Origin origin() {
  return {{static_cast<uint32_t>(omp_get_team_num()), 0, 0},
          {static_cast<uint32_t>(omp_get_thread_num()), 0, 0}};
}

// No address here has two meanings, so nothing needs to tell launches apart.
inline uint64_t launch_id() { return 0; }

// Differs between most threads.
inline uint32_t warp_hint() {
  constexpr uint64_t kGoldenRatio = 0x9E37'79B9'7F4A'7C15;
  return reinterpret_cast<uint64_t>(__builtin_thread_pointer()) * kGoldenRatio >> 32;
}

inline LaneMask converged_lanes() { return 1; }
inline LaneMask lanes_with(LaneMask lanes, uint32_t /*key*/) { return lanes; }
inline uint32_t shuffle(LaneMask /*lanes*/, uint32_t value, uint32_t /*from_lane*/) {
  return value;
}
inline LaneMask ballot(LaneMask /*lanes*/, bool vote) { return vote ? 1 : 0; }
inline uint32_t sync_and_count_block() { return 1; }
inline void sync_block() {}
inline void sync_lanes(LaneMask /*lanes*/) {}

// The device program may have functions of its own with the C library's names.
inline uint64_t system_call(uint64_t number, uint64_t first = 0, uint64_t second = 0,
                            uint64_t third = 0) {
  asm volatile("syscall"
               : "+a"(number)
               : "D"(first), "S"(second), "d"(third)
               : "rcx", "r11", "memory");
  return number;
}

// A poll crosses no bus here, so an early one costs nothing.
inline void wait_cycles(uint32_t /*count*/) {}

// The service thread may need this very processor. Linux cannot sleep for less than some 50 µs, so
// shorter waits only give way.
inline void sleep_ns(uint32_t nanoseconds) {
  constexpr uint64_t kYield = 24;
  constexpr uint64_t kSleep = 35;
  constexpr uint32_t kShortestSleepNs = 16'000;
  const uint64_t time[] = {0, nanoseconds};
  system_call(nanoseconds < kShortestSleepNs ? kYield : kSleep, reinterpret_cast<uint64_t>(time));
}

inline bool is_constant(const void * /*address*/) { return false; }
inline bool is_private(const void * /*address*/) { return false; }
inline bool is_shared(const void * /*address*/) { return false; }

[[noreturn]] inline void fail(const char *message) {
  constexpr uint64_t kWrite = 1;
  constexpr uint64_t kStandardError = 2;
  const char *const parts[] = {"hostrpc: error: ", message, "\n"};
  for (const char *part : parts)
    system_call(kWrite, kStandardError, reinterpret_cast<uint64_t>(part), __builtin_strlen(part));
  __builtin_trap();
}

// A failed assertion aborts the process here.
[[noreturn]] inline void fail_after_exception() {
  constexpr uint64_t kThreadId = 186;
  constexpr uint64_t kSignalThread = 200;
  constexpr uint64_t kAbortSignal = 6;
  system_call(kSignalThread, system_call(kThreadId), kAbortSignal);
  __builtin_trap();
}

}  // namespace hostrpc::gpu

#include "device-rt/builtins.h"
