// The intrinsics that clang spells the same way for every target. A vendor's header includes this
// after its own.
#pragma once

#include <hostrpc/wire.h>

namespace hostrpc::gpu {

template <typename T>
uint32_t lowest_bit(T bits) {
  return __builtin_ctzg(bits);
}

template <typename T>
uint32_t count_bits(T bits) {
  return __builtin_popcountg(bits);
}

// True for the memories that only the device can address.
inline bool is_on_chip(const void *address) {
  return is_private(address) || is_shared(address) || is_constant(address);
}

// ---- The wire::DeviceState, which only this device uses. All are relaxed. ----

template <typename T>
T load_relaxed(const Global<T> *from) {
  return __scoped_atomic_load_n(from, __ATOMIC_RELAXED, kStateScope);
}

template <typename T>
void store_relaxed(Global<T> *to, T value) {
  __scoped_atomic_store_n(to, value, __ATOMIC_RELAXED, kStateScope);
}

inline uint64_t fetch_add(Global<uint64_t> *to, uint64_t value) {
  return __scoped_atomic_fetch_add(to, value, __ATOMIC_RELAXED, kStateScope);
}

inline uint32_t fetch_or(Global<uint32_t> *to, uint32_t value) {
  return __scoped_atomic_fetch_or(to, value, __ATOMIC_RELAXED, kStateScope);
}

inline uint32_t exchange(Global<uint32_t> *to, uint32_t value) {
  return __scoped_atomic_exchange_n(to, value, __ATOMIC_RELAXED, kStateScope);
}

inline void raise_to(Global<uint64_t> *to, uint64_t value) {
  __scoped_atomic_fetch_max(to, value, __ATOMIC_RELAXED, kStateScope);
}

inline void release_to_device() {
  __scoped_atomic_thread_fence(__ATOMIC_RELEASE, __MEMORY_SCOPE_DEVICE);
}
inline void acquire_from_device() {
  __scoped_atomic_thread_fence(__ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE);
}

// ---- Pinned memory, which gets no read-modify-write. ----

inline uint64_t load_pinned(const Global<uint64_t> *from) {
  return __atomic_load_n(from, __ATOMIC_RELAXED);
}

inline void store_pinned(Global<uint64_t> *to, uint64_t value) {
  __atomic_store_n(to, value, __ATOMIC_RELAXED);
}

constexpr uint32_t kLoadsInFlight = kOverlapsVolatileAccesses ? 8 : 4;

using Chunk = uint64_t __attribute__((ext_vector_type(2), may_alias));

// A volatile access is a relaxed one at system scope for each 8-byte half. A 16-byte atomic would
// become a read-modify-write.
inline Chunk load_chunk(const volatile Global<void> *from) {
  return *static_cast<const volatile Global<Chunk> *>(from);
}

inline void publish_chunk(volatile Global<void> *to, Chunk value) {
  *static_cast<volatile Global<Chunk> *>(to) = value;
}

// A release fence follows, so until then the hardware is free to merge these into longer writes.
inline void store_chunk(Global<void> *to, Chunk value) {
  *static_cast<Global<Chunk> *>(to) = value;
}

inline void release_to_host() { __atomic_thread_fence(__ATOMIC_RELEASE); }
inline void acquire_from_host() { __atomic_thread_fence(__ATOMIC_ACQUIRE); }

}  // namespace hostrpc::gpu
