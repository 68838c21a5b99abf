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
extern const char *__hostrpc_place;

extern FILE *HOSTRPC_C(stdin), *HOSTRPC_C(stdout), *HOSTRPC_C(stderr);

void *HOSTRPC_C(malloc)(size_t size);
void *HOSTRPC_C(realloc)(void *block, size_t size);
void *HOSTRPC_C(aligned_alloc)(size_t alignment, size_t size);
void HOSTRPC_C(free)(void *block);

// The link puts one of these before each host call that could use a stream. Null means all.
void __hostrpc_settle(FILE *stream);
}

namespace hostrpc::program {

// What the program has written so far is not lost.
[[noreturn]] inline void fail(const char *message) {
  __hostrpc_settle(nullptr);
  __hostrpc_host_fail(message);
}

[[noreturn]] inline void refuse_call(const char *function, const char *problem) {
  __hostrpc_settle(nullptr);
  __hostrpc_host_refuse(function, __hostrpc_place, problem);
}

inline bool is_in_program(const void *pointer) {
  return reinterpret_cast<uintptr_t>(pointer) -
             reinterpret_cast<uintptr_t>(__hostrpc_layout.memory) <
         __hostrpc_layout.memory_bytes;
}

}  // namespace hostrpc::program
