// Sees whether one of a thread's system calls fails with EFAULT, whatever then becomes of errno.
#pragma once

#include <csignal>

namespace hostrpc {

// While this lives, Linux's syscall user dispatch hands each of the thread's system calls to a
// handler for SIGSYS, which makes the call. Other signals are delivered only during those calls.
// See docs/internals/host-runtime.md.
class SystemCallWatch {
 public:
  SystemCallWatch();
  SystemCallWatch(const SystemCallWatch &) = delete;
  SystemCallWatch &operator=(const SystemCallWatch &) = delete;
  ~SystemCallWatch();

  bool is_on() const { return is_on_; }
  bool saw_bad_address() const { return saw_bad_address_; }

 private:
  static bool install_handler();
  static void make_call(int signal, siginfo_t *info, void *context);

  sigset_t own_mask_ = {};  // As the watched code has set it.
  volatile bool is_on_ = false;
  volatile bool saw_bad_address_ = false;
};

}  // namespace hostrpc
