// Messages and flushing for a signal handler, which may have interrupted malloc or stdio. Nothing
// here allocates, or waits for a lock.
#pragma once

#include <hostrpc/image.h>

#include <array>
#include <chrono>

namespace hostrpc {

// One line, which is cut off if it does not fit.
class LastWords {
 public:
  LastWords &operator<<(const char *text);
  LastWords &operator<<(const void *address);
  // These two are as about() in fatal.h.
  LastWords &operator<<(const CallSite &site);
  LastWords &operator<<(const CallArgument &argument);

  const char *text() const { return text_.data(); }

  // Writes the line as an error, after the program's output, and flushes everything.
  void tell() const;
  // Then exits with status 1, as fatal() does.
  [[noreturn]] void end_process() const;

 private:
  LastWords &add_number(uint64_t number, int base);

  std::array<char, 2048> text_ = {};
  size_t size_ = 0;
};

// Writes out the streams that have a file. What needs the C library's help, such as the statistics,
// is left to the thread in wait_for_last_words(), which gets a second for it.
void flush_from_handler();

// Waits for at most `time`, and does that part of a handler's flush if one comes.
void wait_for_last_words(std::chrono::nanoseconds time);
void end_wait_for_last_words();

}  // namespace hostrpc
