// The program's processor time. The thread that serves it is busy, or resting, for as long as the
// device runs, and is neither while a host function sleeps or blocks.
#include <time.h>
#include <unistd.h>

#include <algorithm>

#include "host-rt/program/launcher.h"

namespace hostrpc::program {
namespace {

constexpr int64_t kNanosecondsPerSecond = 1'000'000'000;

int64_t served_before_start;
int64_t start_time;

int64_t read_clock(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec * kNanosecondsPerSecond + now.tv_nsec;
}

int64_t time_served() { return read_clock(CLOCK_THREAD_CPUTIME_ID) + __hostrpc_time_rested(); }

}  // namespace

void start_clocks() {
  served_before_start = time_served();
  start_time = read_clock(CLOCK_MONOTONIC);
}

}  // namespace hostrpc::program

using namespace hostrpc::program;

// Both terms of time_served count the cost of going to rest, so it can run a little fast.
uint64_t __hostrpc_host_nanoseconds() {
  return std::min(time_served() - served_before_start, read_clock(CLOCK_MONOTONIC) - start_time);
}

uint64_t __hostrpc_host_wall_time() { return read_clock(CLOCK_MONOTONIC); }

// clock_getcpuclockid and pthread_getcpuclockid give the complement of an id, above three bits.
bool __hostrpc_host_is_own_clock(clockid_t clock) {
  constexpr clockid_t kOfDescriptor = 3;
  const pid_t owner = ~(clock >> 3);
  return (clock & 7) != kOfDescriptor && (owner == 0 || owner == getpid() || owner == gettid());
}
