// Streams that keep a pointer to device memory, of which the host has a mirror.
#include <hostrpc/library_helpers.h>

#include "device-rt/adapters/any_memory.h"
#include HOSTRPC_INTRINSICS

namespace gpu = hostrpc::gpu;
using hostrpc::library::DeviceStream;
using hostrpc::library::Errand;

namespace {

// How many open streams over device memory have each hash, and then how many there are. A call on
// any other stream nearly always finds a 0 here, and need not ask the host.
constexpr unsigned kHashBits = 10;
constexpr size_t kTotal = size_t{1} << kHashBits;
gpu::Global<uint64_t> open_streams[kTotal + 1];
// How many threads have opened a stream over their local memory.
gpu::Global<uint64_t> num_owners;

[[gnu::always_inline]] inline gpu::Global<uint64_t> *count_for(const _IO_FILE *stream) {
  constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  return &open_streams[reinterpret_cast<uint64_t>(stream) * kGoldenRatio >> (64 - kHashBits)];
}

[[gnu::always_inline]] inline void add_to_counts(const _IO_FILE *stream, int64_t change) {
  gpu::fetch_add(count_for(stream), change);
  gpu::fetch_add(&open_streams[kTotal], change);
}

[[gnu::always_inline]] inline Errand new_errand(DeviceStream *stream, bool flushes) {
  Errand errand{};
  errand.stream = stream;
  // Only a C-style cast can change the address space.
  errand.program = (const void *)open_streams;
  errand.flushes = flushes;
  return errand;
}

[[gnu::always_inline]] inline void run_errands(Errand &errand) {
  while (errand.kind != Errand::kNone) {
    char *bytes = static_cast<char *>(errand.address);
    if (errand.kind == Errand::kFetch) __hostrpc_host_deliver(bytes, errand.size, &errand);
    if (errand.kind == Errand::kAllocate) errand.address = malloc(errand.size);
    if (errand.kind == Errand::kFree) free(bytes);
    const bool sends = errand.kind == Errand::kRefresh || errand.kind == Errand::kVerify;
    __hostrpc_host_finish_errand(sends ? bytes : nullptr, sends ? errand.size : 0, &errand);
  }
}

// Only its own thread can reach local memory, and only its own block shared memory.
[[gnu::always_inline]] inline void note_memory(Errand &errand, const void *memory,
                                               uint64_t *owner) {
  if (!gpu::is_private(memory)) {
    errand.is_shared |= gpu::is_on_chip(memory);
    return;
  }
  if (*owner == 0) *owner = gpu::fetch_add(&num_owners, 1) + 1;
  errand.caller = *owner;
}

[[gnu::always_inline]] inline _IO_FILE *finish_opening(_IO_FILE *stream, Errand &errand) {
  if (errand.stream != nullptr) add_to_counts(stream, 1);
  run_errands(errand);
  return stream;
}

}  // namespace

extern "C" {

int __hostrpc_adapter_setvbuf(_IO_FILE *stream, char *buffer, int mode, size_t size) {
  return __hostrpc_host_setvbuf(stream, buffer, mode, size, gpu::is_on_chip(buffer));
}

void __hostrpc_adapter_setbuffer(_IO_FILE *stream, char *buffer, size_t size) {
  __hostrpc_host_setbuffer(stream, buffer, size, gpu::is_on_chip(buffer));
}

void __hostrpc_adapter_setbuf(_IO_FILE *stream, char *buffer) {
  constexpr size_t kBufsiz = 8192;
  __hostrpc_host_setbuffer(stream, buffer, kBufsiz, gpu::is_on_chip(buffer));
}

_IO_FILE *__hostrpc_adapter_fmemopen(void *buffer, size_t size, const char *mode, uint64_t *owner) {
  Errand errand = new_errand(nullptr, false);
  note_memory(errand, buffer, owner);
  return finish_opening(
      __hostrpc_host_fmemopen(buffer, size, mode, gpu::is_on_chip(buffer), &errand), errand);
}

_IO_FILE *__hostrpc_adapter_open_memstream(char **text, size_t *size, uint64_t *owner) {
  Errand errand = new_errand(nullptr, false);
  note_memory(errand, static_cast<void *>(text), owner);
  note_memory(errand, size, owner);
  const bool is_on_chip = gpu::is_on_chip(static_cast<void *>(text)) || gpu::is_on_chip(size);
  return finish_opening(__hostrpc_host_open_memstream(text, size, is_on_chip, &errand), errand);
}

// In a program that has one of those two, the pass puts the rest around the calls on streams.

// They share one copy of this, as a program may have many such calls.
[[gnu::noinline]] void __hostrpc_run_errands(Errand &errand) {
  run_errands(errand);
  if (errand.is_closed) add_to_counts(static_cast<_IO_FILE *>(errand.address), -1);
}

[[gnu::noinline]] DeviceStream *__hostrpc_adapter_enter_stream(_IO_FILE *stream, bool flushes,
                                                               const uint64_t *owner) {
  if (stream == nullptr || gpu::load_relaxed(count_for(stream)) == 0) return nullptr;
  Errand errand = new_errand(nullptr, flushes);
  errand.caller = *owner;
  __hostrpc_host_enter_stream(stream, &errand);
  __hostrpc_run_errands(errand);
  return errand.stream;
}

[[gnu::noinline]] void __hostrpc_adapter_leave_stream(bool flushes, DeviceStream *entered) {
  if (entered == nullptr) return;
  Errand errand = new_errand(entered, flushes);
  __hostrpc_host_leave_stream(&errand);
  __hostrpc_run_errands(errand);
}

[[gnu::noinline]] void __hostrpc_adapter_catch_up(const uint64_t *owner) {
  while (gpu::load_relaxed(&open_streams[kTotal]) != 0) {
    Errand errand = new_errand(nullptr, false);
    errand.caller = *owner;
    __hostrpc_host_enter_used_stream(&errand);
    if (errand.stream == nullptr) return;
    __hostrpc_run_errands(errand);
  }
}

void __hostrpc_adapter_after_fflush(_IO_FILE *stream) {
  while (stream == nullptr && gpu::load_relaxed(&open_streams[kTotal]) != 0) {
    Errand errand = new_errand(nullptr, true);
    __hostrpc_host_enter_stream(nullptr, &errand);
    if (errand.stream == nullptr) return;
    __hostrpc_run_errands(errand);
  }
}

}  // extern "C"
