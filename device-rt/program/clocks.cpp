// Processor time, of which the host's own figures say nothing. All of it counts as the user's.
#include <sys/resource.h>
#include <sys/times.h>
#include <time.h>

#include "device-rt/program/library.h"

namespace {

constexpr long kBillion = 1'000'000'000;

long nanoseconds_used() {
  const auto used = static_cast<long>(__hostrpc_host_nanoseconds());
  __hostrpc_take_signals();
  return used;
}

}  // namespace

extern "C" {

int HOSTRPC_C(clock_gettime)(clockid_t clock, timespec *time) {
  const bool is_own = clock < 0
                          ? __hostrpc_host_is_own_clock(clock)
                          : clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
  if (!is_own) return clock_gettime(clock, time);
  const long used = nanoseconds_used();
  *time = {used / kBillion, used % kBillion};
  return 0;
}

clock_t HOSTRPC_C(clock)() { return nanoseconds_used() / (kBillion / CLOCKS_PER_SEC); }

int HOSTRPC_C(getrusage)(int who, rusage *usage) {
  const int result = getrusage(who, usage);
  if (result != 0 || who == RUSAGE_CHILDREN) return result;
  const long used = nanoseconds_used();
  usage->ru_utime = {used / kBillion, used % kBillion / 1000};
  usage->ru_stime = {};
  return 0;
}

clock_t HOSTRPC_C(times)(tms *usage) {
  constexpr long kTicksPerSecond = 100;  // Linux fixes this for x86-64.
  const clock_t now = times(usage);
  if (usage == nullptr) return now;
  usage->tms_utime = nanoseconds_used() / (kBillion / kTicksPerSecond);
  usage->tms_stime = 0;
  return now;
}
}
