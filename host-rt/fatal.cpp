#include "host-rt/fatal.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace hostrpc {

void fatal(const std::string &message) {
  std::fflush(stdout);
  std::fprintf(stderr, "hostrpc: error: %s\n", message.c_str());
  // Last, because it waits for any stream that another thread holds.
  std::fflush(nullptr);
  _exit(EXIT_FAILURE);
}

void fatal(const CallSite &site, const std::string &problem) {
  fatal(std::string(site.location) + ": host call to '" + site.function + "': " + problem);
}

void fatal(const CallSite &site, const CallArgument &argument, const std::string &problem) {
  if (argument.number == CallArgument::kThis) fatal(site, "its object " + problem);
  if (argument.number == CallArgument::kResult) fatal(site, "its result " + problem);
  fatal(site, "argument " + std::to_string(argument.number) + " " + problem);
}

void corrupt_message(const char *what_it_has) {
  fatal(std::string("a message has ") + what_it_has + ": a kernel overwrote the ring");
}

}  // namespace hostrpc
