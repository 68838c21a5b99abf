// Runs a host function on the program's own memory, and lets it call the program back.
//
// For a callback, the function is suspended and its host call returns. The device runs the
// callback, whose own calls are served as usual, and then asks for the function to be resumed.
#include <dlfcn.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <ucontext.h>

#include "host-rt/base/glibc.h"
#include "host-rt/program/launcher.h"

extern "C" {
extern char __dso_handle;
void __hostrpc_program_call_back(uint32_t entry);
}

namespace hostrpc::program {
namespace {

ucontext_t service_context;
ucontext_t caller_context;
uint32_t pending_request;
uint32_t pending_answer;
jmp_buf *end_of_thunk;  // The innermost one's.
// Set just while a thunk runs on the caller's stack, as a signal may come at any time.
[[gnu::tls_model("initial-exec")]] constinit thread_local volatile bool may_call_back = false;
constinit thread_local int64_t status_of_exit = kUnknownStatus;

// Found ahead of time, as a thread that serves calls must not take the loader's lock.
void (*exit_of_library)(int);
[[gnu::constructor]] void find_exit() {
  exit_of_library = reinterpret_cast<void (*)(int)>(dlsym(RTLD_NEXT, "exit"));
}

// A context has a signal mask of its own, and the program has only one.
void switch_context(ucontext_t &from, ucontext_t &to) {
  pthread_sigmask(SIG_BLOCK, nullptr, &to.uc_sigmask);
  swapcontext(&from, &to);
}

void run_thunk(uint32_t request, bool is_on_callers_stack) {
  const HeapChoice heap((request & kSharesHeap) != 0);
  if ((request & kUsesResults) != 0) push_results();
  may_call_back = is_on_callers_stack;
  if (is_on_callers_stack) deliver_signals();
  __hostrpc_program.thunks[request >> kThunkShift](layout.exchange);
  may_call_back = false;
  if ((request & kUsesResults) != 0) pull_results();
}

// Runs the calls that the device makes, until it asks for the one beneath them to be resumed, or to
// be left as the program's longjmp would natively leave it.
// NOLINTBEGIN(modernize-avoid-setjmp-longjmp): the frames in between are a C library's.
void answer_and_serve(uint32_t answer) {
  jmp_buf *const end_beneath = end_of_thunk;
  jmp_buf end;
  for (pending_answer = answer;; pending_answer = 0) {
    switch_context(caller_context, service_context);
    end_of_thunk = end_beneath;
    if (pending_request == kResume) return;
    if (pending_request == kAbandon) _longjmp(*end_beneath, 1);
    end_of_thunk = &end;
    if (_setjmp(end) == 0) run_thunk(pending_request, true);
  }
}
// NOLINTEND(modernize-avoid-setjmp-longjmp)

// exit destroys thread-local objects first, and this one is newer than libhostrpc's, which would
// stop serving. So the program's handlers run even if a library calls exit.
void before_exit(void * /*unused*/) {
  if (!may_call_back) return;
  may_call_back = false;
  *reinterpret_cast<int64_t *>(layout.exchange) = status_of_exit;
  __hostrpc_program_call_back(kExitEntry);
}

// Runs on the service thread, whose thread-local variables the context will use.
void start_caller_context() {
  __cxa_thread_atexit_impl(before_exit, nullptr, &__dso_handle);
  getcontext(&caller_context);
  caller_context.uc_stack = {caller_stack, 0, kCallerStackBytes};
  makecontext(&caller_context, [] { answer_and_serve(0); }, 0);
  switch_context(service_context, caller_context);
}

}  // namespace

char *caller_stack;

bool can_call_back() { return may_call_back; }

}  // namespace hostrpc::program

using namespace hostrpc::program;

uint32_t __hostrpc_host_step(uint32_t request) {
  if (caller_stack == nullptr || (request & (kMayCallBack | kResume | kAbandon)) == 0) {
    run_thunk(request, false);
    return 0;
  }
  if (caller_context.uc_stack.ss_sp == nullptr) start_caller_context();
  pending_request = request;
  switch_context(service_context, caller_context);
  return pending_answer;
}

// The C library tells the status only to handlers, which run too late for the program's.
extern "C" void exit(int status) noexcept {
  status_of_exit = status;
  if (exit_of_library == nullptr) find_exit();
  exit_of_library(status);
  __builtin_unreachable();
}

// Generated code calls the rest.
extern "C" {

// Returns where a callback's arguments go.
char *__hostrpc_program_begin_callback(const char *name) {
  if (may_call_back) {
    may_call_back = false;
    return layout.exchange;
  }
  __hostrpc_fail(
      Message(
          "the host called '%.200s' from another thread, a stream, an exit handler or sigset. It "
          "runs on the device, so only a function that the program is calling can call it",
          name)
          .text);
}

void __hostrpc_program_call_back(uint32_t entry) {
  const HeapChoice own(false);
  pull_results();
  pull_views();
  answer_and_serve(entry + 1);
  push_results();
  push_views();
  may_call_back = true;
}
}
