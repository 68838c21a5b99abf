// Gets buffered output written, where the process ends without the C library's help.
#pragma once

#include <cstdio>

namespace hostrpc {

// Leaves a stream with no output alone, as a thread that waits for input holds its lock.
void flush_stream(FILE *stream);

// Every stream, and then the statistics and the trace, which end here.
void flush_everything();

// Makes standard output line-buffered, unless it is unbuffered.
void flush_by_line();

}  // namespace hostrpc
