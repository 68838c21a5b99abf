// The device runtime's intrinsics in plain CUDA, for nvcc, NVRTC and clang, from sm_70 on.
#pragma once

#include <hostrpc/wire.h>

#ifndef __CUDACC_RTC__
#include <assert.h>
#endif

// With NDEBUG neither nvcc's headers nor glibc's declare it.
#if defined(__NVCC__) && !defined(__CUDACC_RTC__) && defined(NDEBUG)
extern "C" __host__ __device__ void __assert_fail(const char *, const char *, unsigned,
                                                  const char *) noexcept;
#endif

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#error "host calls need a GPU of compute capability 7.0 or later: build with -arch=sm_70 or above"
#endif

// A fence that only acquires is one invalidation of the cache, and waits for no store. It needs
// sm_90 and PTX 8.6, which CUDA 12.8 has.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900 && \
    (__CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208 || CUDA_VERSION >= 12080)
#define HOSTRPC_ACQUIRE_FENCE "fence.acquire"
#else
#define HOSTRPC_ACQUIRE_FENCE "fence.acq_rel"
#endif

namespace hostrpc::gpu {

using LaneMask = uint32_t;

template <typename T>
using Global = T;

HOSTRPC_DEVICE inline uint32_t lowest_bit(uint32_t bits) {
  return __ffs(static_cast<int>(bits)) - 1;
}

HOSTRPC_DEVICE inline uint32_t count_bits(uint32_t bits) { return __popc(bits); }

HOSTRPC_DEVICE inline uint32_t lane_id() {
  uint32_t lane = 0;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}

HOSTRPC_DEVICE inline wire::Origin origin() {
  return {{blockIdx.x, blockIdx.y, blockIdx.z}, {threadIdx.x, threadIdx.y, threadIdx.z}};
}

// Differs between launches that run at the same time.
HOSTRPC_DEVICE inline uint64_t launch_id() {
  uint64_t grid = 0;
  asm("mov.u64 %0, %%gridid;" : "=l"(grid));
  return grid;
}

// Differs between most warps that run at the same time.
HOSTRPC_DEVICE inline uint32_t warp_hint() {
  uint32_t processor = 0;
  uint32_t warp = 0;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(processor));
  asm volatile("mov.u32 %0, %%warpid;" : "=r"(warp));
  return processor * 67 + warp;
}

// The lanes that are executing this together.
HOSTRPC_DEVICE inline LaneMask converged_lanes() { return __activemask(); }

HOSTRPC_DEVICE inline LaneMask lanes_with(LaneMask lanes, uint32_t key) {
  return __match_any_sync(lanes, key);
}

HOSTRPC_DEVICE inline uint32_t shuffle(LaneMask lanes, uint32_t value, uint32_t from_lane) {
  return __shfl_sync(lanes, value, static_cast<int>(from_lane));
}

HOSTRPC_DEVICE inline LaneMask ballot(LaneMask lanes, bool vote) {
  return __ballot_sync(lanes, vote ? 1 : 0);
}

HOSTRPC_DEVICE inline void sync_lanes(LaneMask lanes) { __syncwarp(lanes); }

HOSTRPC_DEVICE inline void sleep_ns(uint32_t nanoseconds) {
  asm volatile("nanosleep.u32 %0;" : : "r"(nanoseconds));
}

HOSTRPC_DEVICE inline uint32_t cycles() {
  uint32_t now = 0;
  asm volatile("mov.u32 %0, %%clock;" : "=r"(now) : : "memory");
  return now;
}

// A sleep may last twice as long as was asked.
HOSTRPC_DEVICE inline void wait_cycles(uint32_t count) {
  if (count == 0) return;
  for (const uint32_t start = cycles(); cycles() - start < count;) continue;
}

HOSTRPC_DEVICE inline bool is_constant(const void *address) { return __isConstant(address) != 0; }

// No other thread can use such an address.
HOSTRPC_DEVICE inline bool is_private(const void *address) { return __isLocal(address) != 0; }

HOSTRPC_DEVICE inline bool is_shared(const void *address) { return __isShared(address) != 0; }

// True for the memories that only the device can address.
HOSTRPC_DEVICE inline bool is_on_chip(const void *address) {
  return is_private(address) || is_shared(address) || is_constant(address);
}

// A volatile access is a relaxed one at system scope.
template <typename T>
HOSTRPC_DEVICE T load_relaxed(const T *from) {
  return *static_cast<const volatile T *>(from);
}

template <typename T>
HOSTRPC_DEVICE void store_relaxed(T *to, T value) {
  *static_cast<volatile T *>(to) = value;
}

HOSTRPC_DEVICE inline uint64_t fetch_add(uint64_t *to, uint64_t value) {
  uint64_t old = 0;
  asm volatile("atom.relaxed.sys.add.u64 %0, [%1], %2;"
               : "=l"(old)
               : "l"(to), "l"(value)
               : "memory");
  return old;
}

HOSTRPC_DEVICE inline uint32_t fetch_or(uint32_t *to, uint32_t value) {
  uint32_t old = 0;
  asm volatile("atom.relaxed.sys.or.b32 %0, [%1], %2;"
               : "=r"(old)
               : "l"(to), "r"(value)
               : "memory");
  return old;
}

HOSTRPC_DEVICE inline uint32_t exchange(uint32_t *to, uint32_t value) {
  uint32_t old = 0;
  asm volatile("atom.relaxed.sys.exch.b32 %0, [%1], %2;"
               : "=r"(old)
               : "l"(to), "r"(value)
               : "memory");
  return old;
}

HOSTRPC_DEVICE inline void raise_to(uint64_t *to, uint64_t value) {
  asm volatile("red.relaxed.sys.max.u64 [%0], %1;" : : "l"(to), "l"(value) : "memory");
}

HOSTRPC_DEVICE inline void release_to_device() {
  asm volatile("fence.acq_rel.gpu;" : : : "memory");
}
HOSTRPC_DEVICE inline void acquire_from_device() {
  asm volatile(HOSTRPC_ACQUIRE_FENCE ".gpu;" : : : "memory");
}

HOSTRPC_DEVICE inline uint64_t load_pinned(const uint64_t *from) { return load_relaxed(from); }
HOSTRPC_DEVICE inline void store_pinned(uint64_t *to, uint64_t value) { store_relaxed(to, value); }

constexpr bool kOverlapsVolatileAccesses = true;

// Eight would take a small kernel past the 64 registers with which 1024 threads can launch.
constexpr uint32_t kLoadsInFlight = 4;

struct __attribute__((aligned(16), may_alias)) Chunk {
  uint64_t low;
  uint64_t high;

  HOSTRPC_DEVICE uint64_t operator[](size_t half) const { return half == 0 ? low : high; }
};

// One access, which is relaxed at system scope for each half.
HOSTRPC_DEVICE inline Chunk load_chunk(const void *from) {
  Chunk chunk;
  asm volatile("ld.volatile.v2.u64 {%0, %1}, [%2];"
               : "=l"(chunk.low), "=l"(chunk.high)
               : "l"(from)
               : "memory");
  return chunk;
}

HOSTRPC_DEVICE inline void publish_chunk(void *to, Chunk value) {
  asm volatile("st.volatile.v2.u64 [%0], {%1, %2};"
               :
               : "l"(to), "l"(value.low), "l"(value.high)
               : "memory");
}

HOSTRPC_DEVICE inline void store_chunk(void *to, Chunk value) { *static_cast<Chunk *>(to) = value; }

HOSTRPC_DEVICE inline void release_to_host() { asm volatile("fence.acq_rel.sys;" : : : "memory"); }
HOSTRPC_DEVICE inline void acquire_from_host() {
  asm volatile(HOSTRPC_ACQUIRE_FENCE ".sys;" : : : "memory");
}

HOSTRPC_DEVICE inline void fail(const char *message, const char *file, uint32_t line) {
#ifdef __CUDACC_RTC__
  __assertfail(message, file, line, "host call", 1);
#else
  __assert_fail(message, file, line, "host call");
#endif
}

// The trap tells the compiler that nothing is live across the call.
HOSTRPC_DEVICE inline void fail_after_exception() {
  fail("no host function throws", "libhostrpc", 0);
  __trap();
  __builtin_unreachable();
}

}  // namespace hostrpc::gpu
