#include "host-rt/base/last_calls.h"

#include <poll.h>
#include <semaphore.h>
#include <unistd.h>

#include <atomic>

#include "host-rt/base/threads.h"

namespace hostrpc {
namespace {

sem_t last_calls_wanted;
std::atomic<pid_t> last_calls_process;  // A forked child has no thread to serve them.
std::atomic<bool> end_is_certain;
std::atomic<unsigned> last_calls_asked;
std::atomic<unsigned> last_calls_served;

}  // namespace

void serve_last_calls_with(std::function<void(bool is_certain)> serve) {
  if (last_calls_process != 0) return;
  sem_init(&last_calls_wanted, 0, 0);
  start_helper_thread("hostrpc-last", [serve = std::move(serve)] {
    while (true) {
      if (sem_wait(&last_calls_wanted) != 0) continue;
      serve(end_is_certain);
      ++last_calls_served;
    }
  });
  last_calls_process = getpid();
}

void await_last_calls(bool is_certain) {
  constexpr int kMostMilliseconds = 3000;
  if (last_calls_process != getpid()) return;
  if (is_certain) end_is_certain = true;
  const unsigned turn = ++last_calls_asked;
  sem_post(&last_calls_wanted);
  for (int waited = 0; last_calls_served < turn && waited < kMostMilliseconds; ++waited)
    poll(nullptr, 0, 1);
}

}  // namespace hostrpc
