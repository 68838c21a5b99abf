// Signals whose handlers are on the device. A handler is a callback, so it can run only within a
// call in place, while that waits in the kernel. A signal that comes at any other time is kept, and
// the thread sends it to itself again at the start of the next such call. So Linux applies the
// masks and restarts the calls, as it does natively.
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "host-rt/program/launcher.h"
#include "host-rt/program/mirror.h"

extern "C" int __sigaction(int number, const struct sigaction *action, struct sigaction *old);

namespace hostrpc::program {
namespace {

struct sigaction programs_actions[NSIG];

// Only the thread that serves the program takes signals, and it blocks them to change these.
constexpr unsigned kMostKept = 1024;
siginfo_t kept[kMostKept];
unsigned first_kept;
unsigned num_kept;

class AllBlocked {
 public:
  AllBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  ~AllBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }
  AllBlocked(const AllBlocked &) = delete;
  AllBlocked &operator=(const AllBlocked &) = delete;

 private:
  sigset_t before_{};
};

void keep(const siginfo_t &signal) {
  const AllBlocked blocked;
  // As in the kernel, only real-time signals are counted.
  for (unsigned i = 0; i < num_kept && signal.si_signo < SIGRTMIN; ++i) {
    if (kept[(first_kept + i) % kMostKept].si_signo == signal.si_signo) return;
  }
  if (num_kept == kMostKept)
    __hostrpc_host_fail("over 1024 signals have come while the program has made no host call");
  kept[(first_kept + num_kept++) % kMostKept] = signal;
  *layout.has_signals = 1;
}

siginfo_t take_kept() {
  const AllBlocked blocked;
  *layout.has_signals = --num_kept != 0 ? 1 : 0;
  return kept[first_kept++ % kMostKept];
}

bool is_system_call(const char *code) {
  return can_read(code) && can_read(code + 1) && memcmp(code, "\x0F\x05", 2) == 0;
}

// Whether a system call is about to be restarted, or has just ended. Anywhere else the C library
// may hold a lock that serving the handler's own calls needs.
bool is_at_system_call(const ucontext_t &context) {
  const auto *next = reinterpret_cast<const char *>(context.uc_mcontext.gregs[REG_RIP]);
  const greg_t result = context.uc_mcontext.gregs[REG_RAX];
  return is_system_call(next) || (is_system_call(next - 2) && (result == 0 || result == -EINTR));
}

bool is_fault(const siginfo_t &signal) {
  const int number = signal.si_signo;
  return signal.si_code > 0 &&
         (number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE);
}

void restore_default(int number) {
  struct sigaction action{};
  action.sa_handler = SIG_DFL;
  __sigaction(number, &action, nullptr);
}

void on_signal(int number, siginfo_t *signal, void *context) {
  const struct sigaction action = programs_actions[number];
  if (can_call_back() &&
      (is_fault(*signal) || is_at_system_call(*static_cast<ucontext_t *>(context)))) {
    if ((action.sa_flags & SA_RESETHAND) != 0) restore_default(number);
    action.sa_sigaction(number, signal, context);
  } else if (is_fault(*signal)) {
    restore_default(number);  // The instruction will fault again.
  } else {
    keep(*signal);
  }
}

bool is_on_device(const struct sigaction &action) {
  return reinterpret_cast<uintptr_t>(action.sa_handler) -
             reinterpret_cast<uintptr_t>(__hostrpc_program.entries) <
         __hostrpc_program.num_entries * kEntryBytes;
}

sighandler_t install(int number, sighandler_t handler, int flags) {
  struct sigaction action{};
  struct sigaction old{};
  action.sa_handler = handler;
  action.sa_flags = flags;
  if (handler == SIG_ERR) errno = EINVAL;
  return handler != SIG_ERR && sigaction(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

}  // namespace

void deliver_signals() {
  if (*layout.has_signals == 0) return;
  const int kept_errno = errno;
  const size_t bytes = __hostrpc_program.exchange_bytes;
  void *arguments = memcpy(__builtin_alloca(bytes), layout.exchange, bytes);
  while (*layout.has_signals != 0) {
    siginfo_t signal = take_kept();
    syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), signal.si_signo, &signal);
  }
  memcpy(layout.exchange, arguments, bytes);
  errno = kept_errno;
}

}  // namespace hostrpc::program

using namespace hostrpc::program;

// Every call that may call back begins with deliver_signals.
void __hostrpc_host_deliver_signals() {}

void __hostrpc_host_get_mask(sigset_t *mask) { pthread_sigmask(SIG_BLOCK, nullptr, mask); }
void __hostrpc_host_set_mask(const sigset_t *mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); }

// These replace the C library's, also for a host library that is given a handler to install.
extern "C" {

[[gnu::weak]] int sigaction(int number, const struct sigaction *action,
                            struct sigaction *old) noexcept {
  if (number <= 0 || number >= NSIG) return __sigaction(number, action, old);
  const struct sigaction programs_old = programs_actions[number];
  struct sigaction relay{};
  if (action != nullptr && is_on_device(*action)) {
    relay = programs_actions[number] = *action;
    relay.sa_sigaction = on_signal;
    // The handler is given pointers into the stack, which must be the pinned one.
    relay.sa_flags = static_cast<int>((relay.sa_flags | SA_SIGINFO) & ~(SA_RESETHAND | SA_ONSTACK));
    action = &relay;
  }
  const int result = __sigaction(number, action, old);
  if (result == 0 && old != nullptr && old->sa_sigaction == on_signal) *old = programs_old;
  return result;
}

[[gnu::weak]] sighandler_t signal(int number, sighandler_t handler) noexcept {
  return install(number, handler, SA_RESTART);
}

[[gnu::weak]] sighandler_t bsd_signal(int number, sighandler_t handler) noexcept {
  return install(number, handler, SA_RESTART);
}

[[gnu::weak]] sighandler_t __sysv_signal(int number, sighandler_t handler) noexcept {
  return install(number, handler, static_cast<int>(SA_RESETHAND | SA_NODEFER));
}

[[gnu::weak]] sighandler_t sysv_signal(int number, sighandler_t handler) noexcept {
  return __sysv_signal(number, handler);
}
}
