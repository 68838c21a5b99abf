// How host-rt reports errors. There is one rule:
//
// - Where a caller can do something about the failure, or knows better what to call it, throw
//   Error. The C API turns that into a status, and every other entry point into fatal().
// - Where going on would give a wrong result, call fatal().
#pragma once

#include <hostrpc/image.h>
#include <hostrpc/runtime.h>

#include <chrono>
#include <stdexcept>
#include <string>

namespace hostrpc {

struct Error : std::runtime_error {
  explicit Error(const std::string &message, hostrpc_status status = HOSTRPC_ERROR_INVALID)
      : std::runtime_error(message), status(status) {}

  hostrpc_status status;
};

// Writes one line to standard error. Waits for no lock, which a call that is stuck might hold.
void tell(const char *severity, const std::string &message);
inline void warn(const std::string &message) { tell("warning", message); }
// Writes the process's last line, after the program's output, and flushes everything.
void tell_last(const char *severity, const std::string &message);

// The start of a message about a call.
std::string about(const CallSite &site);
// The subject of a sentence about an argument, with a space after it.
std::string about(const CallArgument &argument);
std::string in_seconds(std::chrono::nanoseconds time);

// Flushes what was written so far, prints the message and exits with status 1. Exit handlers do not
// run, since the program's state may be wrong.
[[noreturn]] void fatal(const std::string &message);

[[noreturn]] inline void fatal(const CallSite &site, const std::string &problem) {
  fatal(about(site) + problem);
}

[[noreturn]] inline void fatal(const CallSite &site, const CallArgument &argument,
                               const std::string &problem) {
  fatal(site, about(argument) + problem);
}

// Ends the process over a message that no device runtime would have sent.
[[noreturn, gnu::noinline, gnu::cold]] inline void corrupt_message(const char *what_it_has) {
  fatal(std::string("a message has ") + what_it_has + ": a kernel overwrote the ring");
}

}  // namespace hostrpc
