// The part of the C library that a whole program has on the device.
//
// The link sends the program's calls of NAME to __hostrpc_c_NAME, if that is defined here. A call
// of plain NAME in these files is the host's, or one of the device's string functions.
#pragma once

#include <stddef.h>

#include "common/program/host_calls.h"
#include "common/program/interface.h"

#define HOSTRPC_C(name) __hostrpc_c_##name

extern "C" {

// The link defines these.
extern const hostrpc::program::Layout __hostrpc_layout;
void __hostrpc_run_entry(uint32_t entry);

// The link sets this to the file and line before each call that refuse_call may name.
extern constinit thread_local const char *__hostrpc_place;

// Set while a longjmp is on its way.
extern constinit thread_local hostrpc::program::JumpTarget *__hostrpc_jump;

extern FILE *HOSTRPC_C(stdin), *HOSTRPC_C(stdout), *HOSTRPC_C(stderr);

void *HOSTRPC_C(malloc)(size_t size);
void *HOSTRPC_C(realloc)(void *block, size_t size);
void *HOSTRPC_C(aligned_alloc)(size_t alignment, size_t size);
void HOSTRPC_C(free)(void *block);

// The link puts one of these before each host call that could use a stream. Null means all.
void __hostrpc_settle(FILE *stream);

// Runs the handlers of signals that have come. The link drops it from a program that has none.
void __hostrpc_take_signals();

// These are in openmp/. In a program with no parallel region they do nothing, and return 0.
bool __hostrpc_team_is_running();
void __hostrpc_team_lock(FILE *stream);
void __hostrpc_team_unlock();
uint32_t __hostrpc_team_lock_depth();
uint64_t __hostrpc_team_stack_bytes();  // 0 for the initial thread.
}

namespace hostrpc::program {

// Guards the heap, the streams and the exchange. They share one lock, as a call in place may use
// all three. A thread may take it again. With a stream, it first waits for any flockfile of that.
struct [[maybe_unused]] LibraryLock {
  explicit LibraryLock(FILE *stream = nullptr) { __hostrpc_team_lock(stream); }
  ~LibraryLock() { __hostrpc_team_unlock(); }
  LibraryLock(const LibraryLock &) = delete;
  LibraryLock &operator=(const LibraryLock &) = delete;
};

// What the program has written so far is not lost.
[[noreturn]] inline void fail(const char *message) {
  const LibraryLock lock;
  __hostrpc_settle(nullptr);
  __hostrpc_host_fail(message);
}

[[noreturn]] inline void refuse_call(const char *function, const char *problem) {
  const LibraryLock lock;
  __hostrpc_settle(nullptr);
  __hostrpc_host_refuse(function, __hostrpc_place, problem);
}

inline bool is_in_program(const void *pointer) {
  return reinterpret_cast<uintptr_t>(pointer) -
             reinterpret_cast<uintptr_t>(__hostrpc_layout.memory) <
         __hostrpc_layout.memory_bytes;
}

}  // namespace hostrpc::program
