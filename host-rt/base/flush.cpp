#include "host-rt/base/flush.h"

#include <stdio_ext.h>

#include <fstream>
#include <iostream>

#include "host-rt/reports/observer.h"

// glibc exports its list of streams, though no header declares it.
extern "C" {
[[gnu::weak]] void _IO_list_lock();
[[gnu::weak]] void _IO_list_unlock();
[[gnu::weak]] FILE *_IO_iter_begin();
[[gnu::weak]] FILE *_IO_iter_next(FILE *stream);
}

namespace hostrpc {

void flush_stream(FILE *stream) {
  if (__fpending(stream) != 0) std::fflush(stream);
}

void flush_everything() {
  // These have buffers of their own after sync_with_stdio(false).
  for (const std::ostream *stream : {&std::cout, &std::clog}) {
    if (auto *buffer = dynamic_cast<std::filebuf *>(stream->rdbuf())) buffer->pubsync();
  }
  flush_stream(stdout);
  if (_IO_iter_begin == nullptr) {
    std::fflush(nullptr);
  } else {
    _IO_list_lock();
    for (FILE *stream = _IO_iter_begin(); stream != nullptr; stream = _IO_iter_next(stream))
      flush_stream(stream);
    _IO_list_unlock();
  }
  Reports::instance().finish();
}

// Only with a buffer of the caller's does glibc start afresh on a stream that is in use.
void flush_by_line() {
  static char buffer[1 << 16];
  if (__fbufsize(stdout) == 1 || __flbf(stdout) != 0) return;
  std::fflush(stdout);
  std::setvbuf(stdout, buffer, _IOLBF, sizeof buffer);
}

}  // namespace hostrpc
