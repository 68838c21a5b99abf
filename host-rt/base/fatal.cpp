// Alone in its file, so that the ring's fuzzer can replace it.
#include "host-rt/base/fatal.h"

#include <unistd.h>

#include <atomic>
#include <cstdlib>

namespace hostrpc {

void fatal(const std::string &message) {
  // Several service threads may meet the same fault, and the first must be left to finish.
  static std::atomic<pid_t> first = 0;
  if (pid_t other = 0; !first.compare_exchange_strong(other, gettid()) && other != gettid())
    sleep(2);
  tell_last("error", message);
  _exit(EXIT_FAILURE);
}

}  // namespace hostrpc
