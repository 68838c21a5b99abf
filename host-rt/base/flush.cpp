#include "host-rt/base/flush.h"

#include <stdio_ext.h>

#include <atomic>
#include <fstream>
#include <iostream>

#include "host-rt/base/glibc.h"

namespace hostrpc {
namespace {

std::atomic<void (*)()> flush_callback = nullptr;
std::atomic<bool> is_last_flush = false;

}  // namespace

void set_flush_callback(void (*callback)()) { flush_callback = callback; }

void flush_stream(FILE *stream) {
  if (__fpending(stream) != 0) std::fflush(stream);
}

bool has_flushed_everything() { return is_last_flush; }

void flush_everything() {
  is_last_flush = true;
  // These have buffers of their own after sync_with_stdio(false).
  for (const std::ostream *stream : {&std::cout, &std::clog}) {
    if (auto *buffer = dynamic_cast<std::filebuf *>(stream->rdbuf())) buffer->pubsync();
  }
  flush_stream(stdout);
  if (!glibc::for_each_stream(flush_stream)) std::fflush(nullptr);
  if (const auto callback = flush_callback.load()) callback();
}

// Only with a buffer of the caller's does glibc start afresh on a stream that is in use.
void flush_by_line() {
  static char buffer[1 << 16];
  if (__fbufsize(stdout) == 1 || __flbf(stdout) != 0) return;
  std::fflush(stdout);
  std::setvbuf(stdout, buffer, _IOLBF, sizeof buffer);
}

}  // namespace hostrpc
