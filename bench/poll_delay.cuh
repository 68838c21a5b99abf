// The wait between a request and the first poll for its answer, which every protocol here has.
#pragma once

#include <hostrpc/wire.h>

#include <cstddef>
#include <cstdint>
#include <cstdio>

namespace hostrpc::bench {

// For the baselines. With no delay it reads no clock.
struct PollDelay {
  uint32_t cycles = 0;
  uint32_t started = 0;

  __device__ void start() {
    if (cycles != 0) started = clock();
  }
  __device__ void wait() const {
    while (cycles != 0 && static_cast<uint32_t>(clock()) - started < cycles) continue;
  }
};

// What HOSTRPC_POLL_DELAY sets. On the device, stdin is a field of the binding.
__device__ uint32_t &library_poll_delay() {
  const auto *binding = reinterpret_cast<wire::Binding *>(reinterpret_cast<uintptr_t>(&stdin) -
                                                          offsetof(wire::Binding, streams));
  return reinterpret_cast<wire::DeviceState *>(binding->state)->poll_delay;
}

}  // namespace hostrpc::bench
