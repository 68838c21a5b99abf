// A team's threads sleep on the device. On the host they would take turns, and hold up all calls.
#include <errno.h>
#include <time.h>

#include "device-rt/program/library.h"
#include "device-rt/program/openmp/gpu.h"

namespace {

constexpr uint64_t kMillion = 1'000'000;
constexpr uint64_t kBillion = 1'000'000'000;
constexpr uint64_t kMostNaps = 100;  // Between two looks for signals.

// Only the host knows the time. A nap lasts at most twice as long as is asked, and at most 1 ms.
int sleep_for(uint64_t nanoseconds) {
  const uint64_t start = __hostrpc_host_wall_time();
  for (uint64_t slept = 0; slept < nanoseconds; slept = __hostrpc_host_wall_time() - start) {
    __hostrpc_take_signals();
    const uint64_t half = (nanoseconds - slept) / 2;
    for (uint64_t naps = half < kMostNaps * kMillion ? half / kMillion + 1 : kMostNaps; naps != 0;
         --naps)
      __hostrpc_gpu_sleep(half < kMillion ? half : kMillion);
  }
  return 0;
}

}  // namespace

extern "C" {

unsigned __hostrpc_in_team_sleep(unsigned seconds) { return sleep_for(seconds * kBillion); }
int __hostrpc_in_team_usleep(unsigned microseconds) { return sleep_for(microseconds * 1000ULL); }

int __hostrpc_in_team_nanosleep(const timespec *time) {
  const auto seconds = static_cast<uint64_t>(time->tv_sec);
  if (time->tv_sec >= 0 && static_cast<uint64_t>(time->tv_nsec) < kBillion)
    return sleep_for(seconds <= UINT32_MAX ? seconds * kBillion + time->tv_nsec : UINT64_MAX);
  errno = EINVAL;
  return -1;
}
}
