// The part of fatal.h that returns.
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "host-rt/base/fatal.h"
#include "host-rt/base/flush.h"
#include "host-rt/base/last_words.h"

namespace hostrpc {

void tell(const char *severity, const std::string &message) {
  const std::string line = std::string("hostrpc: ") + severity + ": " + message + "\n";
  // The program may have buffered the stream, or have put one with no file in its place.
  if (ftrylockfile(stderr) == 0) {
    std::fputs(line.c_str(), stderr);
    std::fflush(stderr);
    funlockfile(stderr);
    return;
  }
  while (write(STDERR_FILENO, line.data(), line.size()) < 0 && errno == EINTR) continue;
}

void tell_last(const char *severity, const std::string &message) {
  flush_stream(stdout);
  tell(severity, message);
  flush_everything();
}

std::string about(const CallSite &site) {
  return std::string(site.location) + ": host call to '" + site.function + "': ";
}

std::string about(const CallArgument &argument) { return (LastWords() << argument).text(); }

std::string in_seconds(std::chrono::nanoseconds time) {
  char text[32];
  std::snprintf(text, sizeof text, "%g s", std::chrono::duration<double>(time).count());
  return text;
}

}  // namespace hostrpc
