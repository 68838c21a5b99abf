// A pause in which the service thread goes to sleep: the first round trip after it, and the
// processor time that it costs.
#pragma once

#include <pthread.h>

#include <chrono>
#include <cstdint>
#include <ctime>
#include <random>
#include <thread>

#include "bench/chain.cuh"
#include "bench/scalar.cuh"

extern "C" cudaError_t __real_cudaDeviceSynchronize();

namespace hostrpc::bench {

struct IdleOutcome {
  int64_t reply;
  uint64_t nanoseconds;
};

__device__ uint64_t device_nanoseconds() {
  uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now) : : "memory");
  return now;
}

// The first trip warms the code and starts the pause on both sides.
template <typename Trip>
__global__ void trip_after_pause(Trip trip, uint64_t pause_ns, IdleOutcome *outcome) {
  const int64_t request = trip(1);
  const uint64_t paused = device_nanoseconds();
  uint64_t start;
  do {
    __nanosleep(1000);
    start = device_nanoseconds();
  } while (start - paused < pause_ns);
  const int64_t reply = trip(request);
  *outcome = {reply, device_nanoseconds() - start};
}

// With a fixed pause, the call could always meet the same phase of the service thread's naps.
uint64_t random_pause_ns(const Effort &effort) {
  std::random_device random;
  const double pause = effort.idle_time.count() * std::uniform_real_distribution(1.0, 1.01)(random);
  return static_cast<uint64_t>(pause * 1e9);
}

Measurement checked_trip(const IdleOutcome &outcome) {
  require(outcome.reply == 3 && walk.trips() == 2,
          "a round trip was lost, repeated or answered wrongly");
  return {std::chrono::nanoseconds(outcome.nanoseconds)};
}

template <typename Trip, typename StartHostSide>
Measurement time_after_pause(const Effort &effort, Trip trip, StartHostSide start_host_side) {
  const Pinned<IdleOutcome> outcome;
  walk.start({Timing::kMean, effort});
  {
    [[maybe_unused]] const auto host_side = start_host_side();
    trip_after_pause<<<1, 1>>>(trip, random_pause_ns(effort), outcome.on_device());
    finish_kernel();
  }
  return checked_trip(outcome.on_host());
}

Measurement time_call_after_pause(const Effort &effort) {
  return time_after_pause(effort, ScalarCall{}, use_service_thread);
}

// No hook tells libhostrpc of this launch or of the wait for it, as in a program from nvcc.
Measurement time_unseen_call_after_pause(const Effort &effort) {
  if (hostrpc::init() != HOSTRPC_SUCCESS) throw std::runtime_error(hostrpc_last_error());
  const Pinned<IdleOutcome> outcome;
  HeaderCall trip;
  uint64_t pause_ns = random_pause_ns(effort);
  IdleOutcome *on_device = outcome.on_device();
  void *arguments[] = {&trip, &pause_ns, static_cast<void *>(&on_device)};
  walk.start({Timing::kMean, effort});
  const TimeLimit limit;
  check(__real_cudaLaunchKernel(reinterpret_cast<const void *>(trip_after_pause<HeaderCall>), 1, 1,
                                arguments, 0, nullptr),
        "launch a kernel");
  check(__real_cudaDeviceSynchronize(), "finish a kernel");
  return checked_trip(outcome.on_host());
}

Measurement time_ping_pong_after_pause(const Effort &effort) {
  const Pinned<Mailboxes> boxes;
  return time_after_pause(effort, PingPong{boxes.on_device()},
                          [&] { return answer_pings(boxes.on_host()); });
}

clockid_t service_clock;

void note_service_clock() { pthread_getcpuclockid(pthread_self(), &service_clock); }

__global__ void find_service_clock() { note_service_clock(); }

// Returns the processor time that `clock` counts for each second of `pause()`.
template <typename Pause>
Measurement time_used_in(clockid_t clock, Pause pause) {
  const auto used = [clock] {
    timespec time{};
    require(clock_gettime(clock, &time) == 0, "a thread's clock cannot be read");
    return Seconds(std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec));
  };
  const Clock::time_point start = Clock::now();
  const Seconds before = used();
  pause();
  return {Seconds((used() - before) / (Clock::now() - start))};
}

template <typename Pause>
Measurement time_used_by_service_thread(Pause pause) {
  find_service_clock<<<1, 1>>>();
  finish_kernel();
  return time_used_in(service_clock, pause);
}

Measurement time_used_under_kernel(const Effort &effort) {
  return time_used_by_service_thread([&] { time_call_after_pause(effort); });
}

Measurement time_used_with_no_kernel(const Effort &effort) {
  return time_used_by_service_thread([&] { std::this_thread::sleep_for(effort.idle_time); });
}

// A whole core, as far as this machine gives one.
Measurement time_used_by_spinning(const Effort &effort) {
  return time_used_in(CLOCK_THREAD_CPUTIME_ID, [&] {
    for (const auto end = Clock::now() + effort.least_span; Clock::now() < end;) continue;
  });
}

}  // namespace hostrpc::bench
