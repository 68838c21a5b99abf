#include "host-rt/shutdown/exit.h"

#include <cxxabi.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <optional>

#include "host-rt/base/fatal.h"
#include "host-rt/base/flush.h"
#include "host-rt/call/invoke.h"

namespace hostrpc {
namespace {

std::atomic<KernelOwner *> kernel_owner = nullptr;  // Null until the first launch.
std::atomic<bool> program_has_exited = false;
std::atomic<bool> has_waited = false;  // Since the last launch.

// In place of a status that is not known yet: the one that the leaving thread gave to exit.
constexpr int kOwnStatus = 256;
int status_to_leave_with = kOwnStatus;

// The first thread to exit waits for kernels. A second one cuts that short, and gives it its
// status.
constexpr int kNotWaiting = -1;
constexpr int kWaiting = -2;
std::atomic<int> wait_state = kNotWaiting;
// The status of a host call's exit that comes just too early for that, and may then be held up in
// the C library.
std::atomic<int> status_from_call = -1;
// The second exit may come from a signal's handler on the waiting thread itself.
[[gnu::tls_model("initial-exec")]] constinit thread_local bool is_the_waiter = false;

void block_if_another_waits(int status) {
  if (is_the_waiter) return;
  int state = kWaiting;
  if (wait_state.compare_exchange_strong(state, status) || state != kNotWaiting) block_forever();
}

[[noreturn]] void exit_without_handlers(const CallSite &site, int status) {
  tell_last("warning",
            about(site) +
                "it called exit. Exit handlers are skipped, as CUDA's teardown would wait for the "
                "calling kernel in a program that attaches modules");
  _exit(status);
}

// Returns the status to leave with, unless all kernels end.
std::optional<int> wait_for_kernels(KernelOwner &runtime, int status) {
  block_if_another_leaves();
  program_has_exited = true;
  if (is_the_waiter) return status;
  for (int state = kNotWaiting; !wait_state.compare_exchange_strong(state, kWaiting);
       state = kNotWaiting)
    block_if_another_waits(status);
  is_the_waiter = true;
  const bool have_ended =
      runtime.wait_for_kernels([] { return wait_state != kWaiting || status_from_call >= 0; });
  const int second_status = wait_state.exchange(kNotWaiting);
  is_the_waiter = false;
  has_waited = true;
  block_if_another_leaves();
  if (second_status != kWaiting) return second_status;
  if (status_from_call >= 0) return status_from_call;
  if (have_ended) return std::nullopt;
  const bool leaves = runtime.can_leave();
  if (leaves) runtime.serve_what_is_sent();
  flush_stream(stdout);
  warn("a kernel is still running " + in_seconds(runtime.exit_plan().exit_time) +
       " after the program ended, " +
       (leaves ? "so the calls that it has yet to make are lost"
               : "and is left to CUDA's teardown, which may wait for it or end it") +
       ". Synchronise first, or raise HOSTRPC_EXIT_SECONDS");
  return leaves ? std::optional(status) : std::nullopt;
}

// Returns whether this thread is to leave.
bool settle_kernels(int status) {
  KernelOwner &runtime = *kernel_owner;
  const auto verdict = runtime.is_forked_child() ? std::nullopt : wait_for_kernels(runtime, status);
  if (!verdict) return false;
  claim_exit();
  status_to_leave_with = *verdict;
  return true;
}

void on_process_exit(int given_status, void * /*unused*/) {
  KernelOwner &runtime = *kernel_owner;
  const int status = given_status & 0xFF;
  const CallSite *site = current_call();
  if (site != nullptr && !runtime.can_leave()) exit_without_handlers(*site, status);
  if (site == nullptr && !is_leaving() && !settle_kernels(status)) return;
  claim_exit();
  leave(status_to_leave_with == kOwnStatus ? status : status_to_leave_with, runtime.exit_plan());
}

// exit destroys the calling thread's thread-local objects before it runs any handler, so a handler
// that is registered here runs first. The wait cannot be left to that one, as a running kernel's
// calls may make newer statics.
struct ExitGuard {
  ~ExitGuard() {
    if (kernel_owner == nullptr) return;
    if (current_call() != nullptr) {
      claim_exit();
    } else if (gettid() != getpid() || is_leaving() || !settle_kernels(kOwnStatus)) {
      return;
    }
    on_exit(on_process_exit, nullptr);
  }
};

[[gnu::constructor]] void watch_for_return_from_main() {
  if (gettid() == getpid()) watch_for_exit_on_this_thread();
}

}  // namespace

// This handler catches an exit that nothing else sees. It still runs ahead of CUDA's handlers,
// which are older.
void watch_for_exit(KernelOwner &owner) {
  kernel_owner = &owner;
  on_exit(on_process_exit, nullptr);
}

void note_launch() {
  if (has_waited.load(std::memory_order_relaxed) && has_waited.exchange(false))
    on_exit(on_process_exit, nullptr);
}

void watch_for_exit_on_this_thread() { [[maybe_unused]] thread_local const ExitGuard guard; }

void exit_before_teardown(int status) {
  claim_exit();
  if (kernel_owner != nullptr) on_exit(on_process_exit, nullptr);
  std::exit(status);
}

void before_exit(int given_status) {
  const int status = given_status & 0xFF;
  if (kernel_owner == nullptr) return;
  const KernelOwner &runtime = *kernel_owner;
  if (runtime.is_forked_child()) return;
  if (is_leaving()) return change_exit_status(status);
  block_if_another_leaves();
  if (runtime.can_leave()) block_if_another_waits(status);
  if (current_call() == nullptr) {
    if (settle_kernels(status)) on_exit(on_process_exit, nullptr);
    return;
  }
  if (!runtime.can_leave()) return;
  status_from_call = status;
  if (!program_has_exited) return;
  // A handler is waiting for this call's kernel, so this thread runs those that remain.
  leave(status, runtime.exit_plan());
  abi::__cxa_finalize(nullptr);
  finish_leaving();
}

}  // namespace hostrpc
