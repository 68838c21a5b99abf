// The launcher's functions that the device calls. Those with a contract in libc.contracts are
// ordinary host calls, and the others are made in place.
#pragma once

#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#include "common/program/interface.h"

extern "C" {

// Runs or resumes a thunk. Returns 0 once that has returned, or 1 more than an entry that it calls.
uint32_t __hostrpc_host_step(uint32_t request);

// The device has used `used` bytes of its last loan. This reads a character as getc does, and
// copies it and what follows it in the stream's buffer. Returns the count, which is 0 where getc
// fails.
size_t __hostrpc_host_borrow_input(FILE *stream, long used, char *copy, size_t room);
void __hostrpc_host_return_input(FILE *stream, long used);

// Writes both. Returns twice the room left in the stream's buffer, plus 1 if a newline flushes it;
// or, on failure, -1 less the part of `size` that was written.
long __hostrpc_host_borrow_output(FILE *stream, const char *pending, size_t pending_size,
                                  const void *bytes, size_t size);
void __hostrpc_host_return_output(FILE *stream, const char *pending, size_t pending_size);

// Unlike the plain ones, these end no loan.
int __hostrpc_host_feof(FILE *stream);
int __hostrpc_host_ferror(FILE *stream);

void __hostrpc_host_set_streams(FILE *input, FILE *output, FILE *errors);
FILE *__hostrpc_host_open_heap_stream(char **buffer, size_t *size);
void __hostrpc_host_publish_heap_stream(FILE *stream, bool is_closed);
// Gives the stream the program's changes to its published text. Null means all streams. Returns
// whether any stream's text is still the program's to change.
bool __hostrpc_host_take_back_heap_stream(FILE *stream);

// Mappings of files. Those that change the set describe it in `all`.
void *__hostrpc_host_map(size_t length, int protection, int flags, int fd, off_t offset,
                         const char *place, hostrpc::program::Views *all);
void __hostrpc_host_unmap(void *address, size_t length, hostrpc::program::Views *all);
int __hostrpc_host_sync_view(void *address, size_t length, int flags);
// As madvise, but returns 1 if `address` is in no view.
int __hostrpc_host_discard_view(void *address, size_t length, int advice);
void __hostrpc_host_push_views();
void __hostrpc_host_pull_views();
void __hostrpc_host_push_stores(const void *address, size_t size);
// The ViewNeeds of writing to the stream or, if that is null, to the descriptor.
uint32_t __hostrpc_host_needs_of_output(FILE *stream, int fd);

// The first of the GPU driver's descriptors from `fd` on, or kNoDescriptor.
unsigned __hostrpc_host_next_of_driver(unsigned fd);

void __hostrpc_host_copy(void *to, const void *from, size_t size);
void __hostrpc_host_started();
// Delivers the program's last stores, and refuses any that it made to a constant.
void __hostrpc_host_ended();
// The program's processor time, and whether a clock's negative id stands for that.
uint64_t __hostrpc_host_nanoseconds();
bool __hostrpc_host_is_own_clock(clockid_t clock);
void __hostrpc_host_character_tables(void *tables, size_t size);
char **__hostrpc_host_environment();
// The same text, where the device can read it.
const char *__hostrpc_host_string(const char *text);
// The host's pointer, if this one is into the copy of a result.
void *__hostrpc_host_original(void *pointer);

// Runs the handlers of the signals that have come, as callbacks.
void __hostrpc_host_deliver_signals();
void __hostrpc_host_get_mask(sigset_t *mask);
void __hostrpc_host_set_mask(const sigset_t *mask);

// In nanoseconds, as is a region's `start_time`.
uint64_t __hostrpc_host_wall_time();
void __hostrpc_host_region_ended(const char *place, uint32_t threads, uint64_t start_time);
void __hostrpc_host_too_many_threads(uint32_t wanted);

void __hostrpc_host_heap_is_full(size_t wanted);
[[noreturn]] void __hostrpc_host_divided_by_zero();
// `thread_bytes` is 0 for the initial thread's stack.
[[noreturn]] void __hostrpc_host_stack_is_full(uint64_t thread_bytes);
[[noreturn]] void __hostrpc_host_fail(const char *message);
[[noreturn]] void __hostrpc_host_refuse(const char *function, const char *place,
                                        const char *problem);
}
