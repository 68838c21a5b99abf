#include "host-rt/invoke.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <exception>

#include "host-rt/fatal.h"

namespace hostrpc {
namespace {

// exit destroys the calling thread's thread-local objects before it runs any handler, so a handler
// that is registered here runs first.
struct ExitGuard {
  ~ExitGuard() {
    if (serving != nullptr) on_exit(leave_before_teardown, nullptr);
  }

  static void leave_before_teardown(int status, void * /*unused*/) {
    std::fflush(stdout);
    std::fprintf(stderr,
                 "hostrpc: warning: %s: host call to '%s' called exit; exit handlers are skipped, "
                 "as CUDA's would wait for the calling kernel\n",
                 serving->site.location, serving->site.function);
    std::fflush(nullptr);
    _exit(status);
  }
};

}  // namespace

Outcome invoke(const Image &image, uint32_t call_no, const uint64_t *arguments,
               std::span<const CopiedArgument> copied) {
  const CallSite &site = image.sites[call_no];
  const Serving call{site, arguments, copied};
  Invocation invocation{.arguments = arguments, .result = 0};
  int &error_number = errno;
  if (site.shape.carries_errno)
    error_number = static_cast<int>(arguments[site.shape.num_arguments - 1]);
  const int given_errno = error_number;
  serving = &call;
  try {
    image.invoke(static_cast<int32_t>(call_no), &invocation);
  } catch (const std::exception &error) {
    fatal(site, std::string("it threw an exception, which a kernel cannot catch: ") + error.what() +
                    ". Catch it in a host function");
  } catch (...) {
    fatal(site, "it threw an exception, which a kernel cannot catch. Catch it in a host function");
  }
  serving = nullptr;
  const Outcome outcome{invocation.result, site.shape.carries_errno ? error_number : 0};
  if (error_number == EFAULT && given_errno != EFAULT) explain_bad_address(call);
  return outcome;
}

const CallSite *current_call() { return serving != nullptr ? &serving->site : nullptr; }

void guard_host_calls_on_this_thread() {
  [[maybe_unused]] thread_local const ExitGuard guard;
  install_fault_handler();
}

}  // namespace hostrpc
