// What a team needs of the GPU. The link turns these functions into the target's instructions.
#pragma once

#include <stdint.h>

extern "C" {

[[gnu::const]] uint32_t __hostrpc_gpu_block();
[[gnu::const]] uint32_t __hostrpc_gpu_lane();
// Where a wave's lanes cannot wait for each other, a thread that may wait has a wave to itself.
// This is the logarithm of a thread's lanes, as the link would follow a division with a host call.
[[gnu::const]] uint32_t __hostrpc_gpu_lane_bits();
// How many threads always run together: a power of two.
[[gnu::const]] uint32_t __hostrpc_gpu_threads_in_step();

// Waits for all the block's threads, wherever in the code they make this call.
void __hostrpc_gpu_sync();
// Acquires and releases, for the whole device.
void __hostrpc_gpu_fence();
void __hostrpc_gpu_sleep(uint32_t nanoseconds);
}

namespace hostrpc::program {

template <typename T>
T load(const T &from) {
  return __atomic_load_n(&from, __ATOMIC_RELAXED);
}

template <typename T>
void store(T &to, T value) {
  __atomic_store_n(&to, value, __ATOMIC_RELAXED);
}

template <typename T>
T fetch_add(T &to, T value) {
  return __atomic_fetch_add(&to, value, __ATOMIC_RELAXED);
}

template <typename T>
void publish(T &to, T value) {
  __hostrpc_gpu_fence();
  store(to, value);
}

constexpr uint32_t kPollNanoseconds = 64;

// Afterwards the thread sees all that was published with the value that it waited for.
template <typename Condition>
void await(Condition holds) {
  while (!holds()) __hostrpc_gpu_sleep(kPollNanoseconds);
  __hostrpc_gpu_fence();
}

// A whole device may be waiting on one word, so those far back in the line poll seldom.
// `on_wait` gets the count of those ahead.
template <typename T, typename Watch = void (*)(T)>
void await_turn(const T &turn, T own, Watch on_wait = [](T) {}) {
  constexpr T kMostCounted = 8192;
  for (T ahead = own - load(turn); ahead != 0; ahead = own - load(turn)) {
    on_wait(ahead);
    __hostrpc_gpu_sleep((ahead < kMostCounted ? ahead : kMostCounted) * kPollNanoseconds);
  }
  __hostrpc_gpu_fence();
}

// Zeros are an open lock. Threads get it in the order in which they ask.
class Lock {
 public:
  template <typename... Watch>
  void acquire(Watch... on_wait) {
    await_turn(serving_, fetch_add(next_, 1U), on_wait...);
  }

  bool has_waiters() const { return load(next_) - load(serving_) > 1; }
  void release() { publish(serving_, load(serving_) + 1); }

  bool try_acquire() {
    uint32_t ticket = load(serving_);
    if (!__atomic_compare_exchange_n(&next_, &ticket, ticket + 1, false, __ATOMIC_RELAXED,
                                     __ATOMIC_RELAXED))
      return false;
    __hostrpc_gpu_fence();
    return true;
  }

 private:
  uint32_t next_;
  uint32_t serving_;
};

// A lock that its holder may take again.
struct NestedLock {
  Lock lock;
  uint32_t owner;  // One more than the thread's index.
  uint32_t depth;
};

}  // namespace hostrpc::program
