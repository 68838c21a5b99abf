// How both APIs allocate, find and free memory. An allocation of no bytes is null, and freeing null
// does nothing.
#pragma once

#include "cpu-device/runtime/api/calls.h"

namespace hostrpc::cpu {

inline void *pointer_to(uint64_t address) { return reinterpret_cast<void *>(address); }

// Each device has one pool.
inline cudaMemPool_t default_pool(int device) {
  static std::array<char, kMaxDevices> pools;
  return reinterpret_cast<cudaMemPool_t>(&pools[device]);
}

// A call may name the memory of any device.
inline std::shared_ptr<Context> owner_of(Context &context, uint64_t address) {
  const int device = context.memory().owner_of(address);
  if (device == context.device()) return context.shared_from_this();
  std::shared_ptr<Context> owner = Runtime::instance().live_context(device);
  require(owner != nullptr);
  return owner;
}

inline Memory::View view_of(Context &context, uint64_t address, uint64_t bytes) {
  return owner_of(context, address)->memory().view(address, bytes);
}

inline uint64_t device_address_of(Context &context, const void *host_pointer) {
  return owner_of(context, address_of(host_pointer))->memory().device_address_of(host_pointer);
}

inline uint64_t allocate(Arena &arena, size_t bytes) {
  return bytes == 0 ? 0 : arena.allocate(bytes);
}

inline uint64_t allocate_rows(Context &context, size_t &pitch, size_t width, size_t rows) {
  constexpr uint64_t kPitchGranule = 512;
  size_t bytes = 0;
  pitch = round_up(width, kPitchGranule);
  require(pitch >= width && !__builtin_mul_overflow(pitch, rows, &bytes),
          cudaErrorMemoryAllocation);
  return allocate(context.memory().device(), bytes);
}

// A graph here cannot own memory.
inline void check_stream_ordered_call(Context &context, cudaStream_t stream) {
  context.check_not_captured(stream);
  Captures::instance().check_unsafe_call();
}

inline uint64_t allocate_in_stream(Context &context, size_t bytes, cudaMemPool_t pool,
                                   cudaStream_t stream) {
  require(pool == default_pool(context.device()));
  check_stream_ordered_call(context, stream);
  if (bytes == 0) return 0;
  const std::optional<uint64_t> reused =
      context.queued_frees().reuse(context.streams().name_of(stream).handle, bytes);
  return reused ? *reused : context.memory().device().allocate(bytes);
}

// Managed and pinned memory can be freed as device memory is. Any device's kernels may be using it.
inline void free_when_idle(Context &context, uint64_t address) {
  if (address == 0) return;
  const std::shared_ptr<Context> owner = owner_of(context, address);
  Memory &memory = owner->memory();
  const bool is_common = memory.is_common(address);
  Arena &arena = is_common ? memory.managed_or(memory.pinned(), address) : memory.device();
  arena.size_at(address);  // A bad pointer fails before the wait.
  if (is_common) {
    Runtime::instance().wait_for_all_devices();
  } else {
    owner->streams().wait_for_all();
  }
  owner->check();
  memory.free(arena, address);
}

inline void free_host_memory(Context &context, uint64_t address) {
  require(address == 0 || context.memory().is_common(address));
  free_when_idle(context, address);
}

// The two APIs give their flags the same values.
inline void register_host(Context &context, void *start, size_t bytes, unsigned flags) {
  require(flags <= (cudaHostRegisterPortable | cudaHostRegisterMapped), cudaErrorNotSupported);
  context.memory().register_host(start, bytes);
}

inline void unregister_host(Context &context, void *start) {
  require(context.memory().is_registered(address_of(start)), cudaErrorHostMemoryNotRegistered);
  context.streams().wait_for_all();
  context.check();
  context.memory().unregister_host(start);
}

inline void free_in_stream(Context &context, uint64_t address, cudaStream_t stream) {
  if (address == 0) return;
  Memory &memory = context.memory();
  const uint64_t bytes = memory.device().size_at(address);
  check_stream_ordered_call(context, stream);
  QueuedFrees &frees = context.queued_frees();
  const uint64_t ticket = frees.add(context.streams().name_of(stream).handle, address, bytes);
  context.submit(stream, cudaGraphNodeTypeMemFree, [&memory, &frees, address, ticket] {
    if (!frees.reach(ticket)) return;
    if (result_of([&] { memory.free(memory.device(), address); }) != cudaSuccess) {
      std::fprintf(stderr, "hostrpc CPU device: %p was freed twice\n", pointer_to(address));
    }
  });
}

}  // namespace hostrpc::cpu
