#include "host-rt/shutdown/leaving.h"

#include <cxxabi.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "host-rt/base/flush.h"
#include "host-rt/base/threads.h"
#include "host-rt/shutdown/finalizers.h"

namespace hostrpc {
namespace {

// A process id and not a flag, as a forked process makes its own exit.
std::atomic<pid_t> leaving_process = 0;
[[gnu::tls_model("initial-exec")]] constinit thread_local bool is_the_leaver = false;
std::atomic<int> exit_status = 0;
bool is_finalizing = false;

bool process_is_leaving() { return leaving_process == getpid(); }

// A handler can wait for the kernel in ways that no hook sees: through another library, or by
// joining a thread that does. Nothing tells that from slow work for certain.
void end_at_deadline(std::chrono::nanoseconds stuck_time) {
  std::this_thread::sleep_for(stuck_time);
  // Work is left undone, so this is no success.
  int success = EXIT_SUCCESS;
  exit_status.compare_exchange_strong(success, EXIT_FAILURE);
  // The handler may be waiting for stdio itself.
  start_helper_thread("hostrpc-exit", [stuck_time] {
    std::this_thread::sleep_for(
        std::max<std::chrono::nanoseconds>(stuck_time, std::chrono::seconds(2)));
    _exit(exit_status);
  });
  tell_last("warning", "an exit handler has waited " + in_seconds(stuck_time) +
                           ", probably for a kernel that cannot end. The remaining handlers are "
                           "skipped; if they only "
                           "need more time, raise HOSTRPC_STUCK_SECONDS");
  _exit(exit_status);
}

// This function is entered again whenever an object's destructors come to CUDA's, and then goes on
// with the next finalizer.
[[noreturn]] void run_finalizers(std::vector<Finalizer> if_first) {
  static const auto &finalizers = *new std::vector(std::move(if_first));
  static size_t next = 0;
  is_finalizing = true;
  while (next < finalizers.size()) finalizers[next++]();
  finish_leaving();
}

// Catches an exit that stop_before_teardown() let go on.
[[gnu::destructor]] void stop_in_loader() {
  if (is_the_leaver) run_finalizers(finalizers_after(&exit_status));
}

}  // namespace

bool is_leaving() { return is_the_leaver; }

void block_forever() {
  while (true) pause();
}

void claim_exit() {
  if (leaving_process.exchange(getpid()) == getpid() && !is_the_leaver) block_forever();
  is_the_leaver = true;
}

void block_if_another_leaves() {
  if (!is_the_leaver && process_is_leaving()) block_forever();
}

void leave(int status, const ExitPlan &plan) {
  claim_exit();
  static pid_t begun_in = 0;
  if (std::exchange(begun_in, getpid()) == getpid()) return;
  exit_status = status;
  if (plan.service == nullptr) return;
  plan.service->halt();
  start_helper_thread("hostrpc-exit", [plan] { end_at_deadline(plan.stuck_time); });
  keep_all_loaded();
}

void change_exit_status(int status) { exit_status = status; }

void stop_before_teardown(void *dso_handle) {
  if (is_finalizing) run_finalizers({});
  std::optional<std::vector<Finalizer>> finalizers = remaining_finalizers(dso_handle);
  if (!finalizers) return;
  // This object's hook has been used up, so this takes its place.
  abi::__cxa_atexit(stop_before_teardown, dso_handle, dso_handle);
  run_finalizers(std::move(*finalizers));
}

void finish_leaving() {
  flush_everything();
  // As exit does, so that whoever shares the file reads on from where the program stopped.
  if (ftrylockfile(stdin) == 0) std::fflush(stdin);
  _exit(exit_status);
}

}  // namespace hostrpc
