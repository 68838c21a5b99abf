// What the launcher of a --main-on-device program asks of libhostrpc.
#pragma once

#include <stdint.h>

namespace hostrpc {

struct ProgramSettings {
  uint64_t stack_bytes;
  uint64_t heap_bytes;  // 0 if the environment does not say.
  bool reports_regions;
};

}  // namespace hostrpc

#pragma GCC visibility push(default)
extern "C" {

// Before the launch. One thread will serve the calls, and they may block for as long as they like.
hostrpc::ProgramSettings __hostrpc_begin_program();

// Like exit, but the process ends ahead of the vendor's teardown. That would unmap the program's
// memory, to which the C library and others may still point.
[[noreturn]] void __hostrpc_end_program(int status);

// The nanoseconds for which the calling service thread has slept for want of calls.
int64_t __hostrpc_time_rested();

// For the statistics: a parallel region has ended.
void __hostrpc_note_region(const char *place, uint32_t threads, uint64_t nanoseconds);

void __hostrpc_tell(const char *severity, const char *message);
// As for any other error at run time: flushes, tells, and ends the process with status 1.
[[noreturn]] void __hostrpc_fail(const char *message);
}
#pragma GCC visibility pop
