// Gets buffered output written, where the process ends without the C library's help.
#pragma once

#include <cstdio>

namespace hostrpc {

// Leaves a stream with no output alone, as a thread that waits for input holds its lock.
void flush_stream(FILE *stream);

// Flushes every stream, and then calls the callback, with which the statistics and the trace end.
void flush_everything();
// Whether that has begun, and so the process is ending.
bool has_flushed_everything();
void set_flush_callback(void (*callback)());

// Makes standard output line-buffered, unless it is unbuffered.
void flush_by_line();

}  // namespace hostrpc
