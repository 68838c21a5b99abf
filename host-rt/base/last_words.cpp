#include "host-rt/base/last_words.h"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <cstring>

#include "host-rt/base/flush.h"
#include "host-rt/base/glibc.h"
#include "host-rt/base/handler_request.h"

namespace hostrpc {
namespace {

HandlerRequest flush_request;

void write_all(int file, const char *bytes, size_t size) {
  while (size != 0) {
    const ssize_t written = write(file, bytes, size);
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return;
    bytes += written;
    size -= written;
  }
}

// The lock is recursive, so this gets a stream that the faulting thread was using too.
void write_pending(FILE *stream) {
  if (ftrylockfile(stream) != 0) return;
  const auto [bytes, size] = glibc::take_pending(stream);
  if (size > 0) write_all(fileno_unlocked(stream), bytes, size);
  funlockfile(stream);
}

}  // namespace

LastWords &LastWords::operator<<(const char *text) {
  const size_t size = strnlen(text, text_.size() - 1 - size_);
  std::memcpy(&text_[size_], text, size);
  size_ += size;
  return *this;
}

LastWords &LastWords::add_number(uint64_t number, int base) {
  char digits[24] = {};
  std::to_chars(digits, std::end(digits) - 1, number, base);
  return *this << digits;
}

LastWords &LastWords::operator<<(const void *address) {
  return (*this << "0x").add_number(reinterpret_cast<uint64_t>(address), 16);
}

LastWords &LastWords::operator<<(const CallSite &site) {
  return *this << site.location << ": host call to '" << site.function << "': ";
}

LastWords &LastWords::operator<<(const CallArgument &argument) {
  if (*argument.member != 0) *this << "'" << argument.member << "' in ";
  if (argument.number == CallArgument::kThis) return *this << "its object ";
  if (argument.number == CallArgument::kResult) return *this << "its result ";
  return (*this << "argument ").add_number(argument.number, 10) << " ";
}

void LastWords::tell() const {
  write_pending(stdout);
  write_pending(stderr);
  LastWords line;
  line << "hostrpc: error: " << text();
  line.text_[line.size_] = '\n';
  const int file = fileno_unlocked(stderr);
  write_all(file >= 0 ? file : STDERR_FILENO, line.text(), line.size_ + 1);
  flush_from_handler();
}

void LastWords::end_process() const {
  // Several service threads may meet the same fault, and the first must be left to finish.
  static std::atomic<bool> is_ending = false;
  if (is_ending.exchange(true)) sleep(2);
  tell();
  _exit(EXIT_FAILURE);
}

void flush_from_handler() {
  glibc::for_each_stream_unlocked(write_pending);
  flush_request.ask_and_wait(std::chrono::seconds(1));
}

void wait_for_last_words(std::chrono::nanoseconds time) {
  flush_request.serve(time, flush_everything);
}

void end_wait_for_last_words() { flush_request.wake(); }

}  // namespace hostrpc
