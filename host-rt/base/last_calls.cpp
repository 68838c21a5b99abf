#include "host-rt/base/last_calls.h"

#include <unistd.h>

#include <atomic>

#include "host-rt/base/handler_request.h"
#include "host-rt/base/threads.h"

namespace hostrpc {
namespace {

HandlerRequest last_calls_request;
std::atomic<pid_t> last_calls_process;  // A forked child has no thread to serve them.
std::atomic<bool> end_is_certain;

}  // namespace

void serve_last_calls_with(std::function<void(bool is_certain)> serve) {
  if (last_calls_process != 0) return;
  start_helper_thread("hostrpc-last", [serve = std::move(serve)] {
    while (true) last_calls_request.serve(std::chrono::hours(1), [&] { serve(end_is_certain); });
  });
  last_calls_process = getpid();
}

void await_last_calls(bool is_certain) {
  if (last_calls_process != getpid()) return;
  if (is_certain) end_is_certain = true;
  last_calls_request.ask_and_wait(std::chrono::seconds(3));
}

}  // namespace hostrpc
