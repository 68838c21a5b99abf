// Serves the calls that are still in the rings when a signal is about to end the process. OpenMP's
// and HIP's runtimes answer a kernel's fault with abort, so no hooked call reports it.
#pragma once

#include <functional>

namespace hostrpc {

// `serve` runs on a thread of its own, as a signal's handler can take no lock. Its argument is
// false if a handler of the program's may yet let the process go on. Only the first call counts.
void serve_last_calls_with(std::function<void(bool is_certain)> serve);

// For a signal's handler. Gives up after a few seconds, as this thread may hold a lock that a host
// function needs.
void await_last_calls(bool is_certain);

}  // namespace hostrpc
