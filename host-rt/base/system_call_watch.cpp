#include "host-rt/base/system_call_watch.h"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "host-rt/base/address_space.h"

#if defined(__x86_64__) && defined(PR_SET_SYSCALL_USER_DISPATCH)

namespace hostrpc {
namespace {

[[gnu::tls_model("initial-exec")]] constinit thread_local SystemCallWatch *current_watch = nullptr;
[[gnu::tls_model("initial-exec")]] constinit thread_local volatile char selector = 0;

constexpr size_t kLinuxMaskBytes = 8;

// A handler that blocks SIGSYS would end the process with its first system call.
void hold_signals(sigset_t &before) {
  sigset_t held;
  sigfillset(&held);
  for (const int fault : {SIGSYS, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP})
    sigdelset(&held, fault);
  pthread_sigmask(SIG_SETMASK, &held, &before);
}

// The C library's code that returns from a handler, whose system call must not be dispatched.
Range signal_return() {
  struct {
    uint64_t handler, flags, restorer, mask;
  } action{};
  syscall(SYS_rt_sigaction, SIGSYS, nullptr, &action, kLinuxMaskBytes);
  constexpr uint64_t kRestorerBytes = 16;
  return {action.restorer, action.restorer + kRestorerBytes};
}

// These depend on the caller's stack, or change what the handler needs or its return would undo.
bool must_be_made_in_place(int number, greg_t first_argument) {
  constexpr std::array kCalls = {SYS_clone, SYS_clone3,       SYS_fork,       SYS_vfork,
                                 SYS_prctl, SYS_rt_sigreturn, SYS_sigaltstack};
  return std::ranges::count(kCalls, number) != 0 ||
         (number == SYS_rt_sigaction && first_argument == SIGSYS);
}

}  // namespace

SystemCallWatch::SystemCallWatch() {
  const KeptErrno kept;
  if (!install_handler()) return;
  const Range exempt = signal_return();
  if (prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, exempt.begin, exempt.size(),
            &selector) != 0)
    return;
  current_watch = this;
  hold_signals(own_mask_);
  is_on_ = true;
  selector = SYSCALL_DISPATCH_FILTER_BLOCK;
}

SystemCallWatch::~SystemCallWatch() {
  if (current_watch != this) return;
  selector = SYSCALL_DISPATCH_FILTER_ALLOW;
  current_watch = nullptr;
  const KeptErrno kept;
  prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0UL, 0UL, 0UL);
  if (is_on_) pthread_sigmask(SIG_SETMASK, &own_mask_, nullptr);
}

// A program that handles SIGSYS itself keeps its handler.
bool SystemCallWatch::install_handler() {
  struct sigaction action{};
  sigaction(SIGSYS, nullptr, &action);
  if (action.sa_handler != SIG_DFL) return action.sa_sigaction == make_call;
  action.sa_sigaction = make_call;
  action.sa_flags = SA_SIGINFO;
  return sigaction(SIGSYS, &action, nullptr) == 0;
}

void SystemCallWatch::make_call(int signal, siginfo_t *info, void *context) {
  constexpr int kDispatched = 2;  // SYS_USER_DISPATCH, which glibc's headers lack.
  selector = SYSCALL_DISPATCH_FILTER_ALLOW;
  if (info->si_code != kDispatched) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
    return;
  }
  SystemCallWatch &watch = *current_watch;
  auto &caller = *static_cast<ucontext_t *>(context);
  greg_t *registers = caller.uc_mcontext.gregs;
  const int number = info->si_syscall;
  if (must_be_made_in_place(number, registers[REG_RDI])) {
    constexpr greg_t kInstructionBytes = 2;
    registers[REG_RIP] -= kInstructionBytes;
    std::memcpy(&caller.uc_sigmask, &watch.own_mask_, kLinuxMaskBytes);
    watch.is_on_ = false;
    return;
  }
  const KeptErrno kept;
  pthread_sigmask(SIG_SETMASK, &watch.own_mask_, nullptr);
  const long result = syscall(number, registers[REG_RDI], registers[REG_RSI], registers[REG_RDX],
                              registers[REG_R10], registers[REG_R8], registers[REG_R9]);
  registers[REG_RAX] = result != -1 ? result : -errno;
  hold_signals(watch.own_mask_);
  // host_can_read() probes with this call.
  if (registers[REG_RAX] == -EFAULT && number != SYS_rt_sigprocmask) watch.saw_bad_address_ = true;
  selector = SYSCALL_DISPATCH_FILTER_BLOCK;
}

}  // namespace hostrpc

#else

hostrpc::SystemCallWatch::SystemCallWatch() = default;
hostrpc::SystemCallWatch::~SystemCallWatch() = default;

#endif
