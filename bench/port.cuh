// A plain port protocol, as a baseline: write, fence, flag, poll, fence, read.
//
// It is given every advantage that leaves it that protocol. A caller owns its port, so it takes no
// lock; there is no header or opcode; and only the bytes in use cross the bus.
#pragma once

#include <cstdint>

#include "bench/bus.cuh"
#include "bench/grid.cuh"
#include "bench/memory.h"
#include "bench/poll_delay.cuh"

namespace hostrpc::bench {

// The 64 bytes that a lane can move in one round trip, as four 16-byte accesses.
struct Packet {
  using Chunk = uint64_t __attribute__((ext_vector_type(2), may_alias));
  Chunk chunks[4];

  __host__ __device__ static Packet load(const void *from) {
    const auto *chunk = static_cast<const Chunk *>(from);
    return {{chunk[0], chunk[1], chunk[2], chunk[3]}};
  }

  __host__ __device__ void store(void *to) const {
    for (int i = 0; i < 4; ++i) static_cast<Chunk *>(to)[i] = chunks[i];
  }
};

// Each direction holds one lane's packet, or a word for each lane so that a warp's accesses merge.
struct Port {
  alignas(kLineBytes) uint32_t posted;
  alignas(kLineBytes) uint32_t answered;
  alignas(kLineBytes) int64_t request[kWarpLanes];
  alignas(kLineBytes) int64_t reply[kWarpLanes];
};

class PortCaller {
 public:
  __host__ __device__ explicit PortCaller(Port *port, uint32_t poll_delay = 0)
      : port_(port), delay_{poll_delay} {}

  __device__ Port *operator->() const { return port_; }

  __device__ void post() {
    release_fence();
    store_relaxed(port_->posted, ++turn_);
    delay_.start();
  }

  __device__ bool is_answered() const { return load_relaxed(port_->answered) == turn_; }

  // A caller that goes on to read the reply needs an acquire fence too.
  __device__ void await_answer() const {
    delay_.wait();
    while (!is_answered()) {
    }
  }

 private:
  Port *port_;
  PollDelay delay_;
  uint32_t turn_ = 0;
};

// If a request is waiting, has `answer` deal with it. `turn` is the host's own copy of
// `port.answered`, which spares it a read of the line that the device polls.
template <typename Answer>
bool serve_port(Port &port, uint32_t &turn, Answer answer) {
  if (load_relaxed(port.posted) == turn) return false;
  acquire_fence();
  answer();
  release_fence();
  store_relaxed(port.answered, ++turn);
  return true;
}

}  // namespace hostrpc::bench
