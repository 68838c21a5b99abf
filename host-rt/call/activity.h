// What a thread shows to others of the host function that it is in.
#pragma once

#include <hostrpc/image.h>

#include <atomic>

namespace hostrpc {

// Only its own thread writes it, so none of this is a read-modify-write.
struct Activity {
  std::atomic<const CallSite *> site = nullptr;
  std::atomic<uint64_t> calls = 0;  // That have begun.

  void begin_call() {
    calls.store(calls.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }
};

[[gnu::tls_model("initial-exec")]] inline constinit thread_local Activity activity;

}  // namespace hostrpc
