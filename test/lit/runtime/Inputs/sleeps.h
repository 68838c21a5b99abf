// Sees whether the service thread sleeps. The program exports these two functions in place of the C
// library's, and its kernel calls arrive() and then keeps silent.
#pragma once

#include <dlfcn.h>
#include <linux/futex.h>
#include <sys/syscall.h>

#include <atomic>

#include "../../../e2e/parts/await.h"

inline thread_local bool is_service_thread = false;
inline std::atomic<bool> has_arrived, has_slept, has_spun_for_long;
inline std::chrono::steady_clock::time_point arrival;

extern "C" long syscall(long number, ...) noexcept {
  static const auto real = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
  __builtin_va_list list;
  __builtin_va_start(list, number);
  long given[6];
  for (long &argument : given) argument = __builtin_va_arg(list, long);
  __builtin_va_end(list);
  if (is_service_thread && number == SYS_futex && (int)given[1] == FUTEX_WAIT_PRIVATE)
    has_slept = true;
  return real(number, given[0], given[1], given[2], given[3], given[4], given[5]);
}

// A thread that may sleep stops yielding after 200 us.
extern "C" int sched_yield() noexcept {
  using namespace std::chrono;
  if (is_service_thread && steady_clock::now() - arrival > milliseconds(10))
    has_spun_for_long = true;
  return syscall(SYS_sched_yield);
}

int arrive() {
  is_service_thread = true;
  arrival = std::chrono::steady_clock::now();
  has_slept = has_spun_for_long = false;
  has_arrived = true;
  return 1;
}

inline void report_waiting(const char *when) {
  await("the kernel calls", [] { return has_arrived.exchange(false); });
  const bool may_spin = getenv("HOSTRPC_WAIT") != nullptr;
  await("the service thread settles", [&] { return has_slept || (may_spin && has_spun_for_long); });
  printf("%s: %s\n", when, has_slept ? "sleeps" : "spins");
}

inline void await_sleep() {
  has_slept = false;
  await("the service thread sleeps", [] { return has_slept.load(); });
}
