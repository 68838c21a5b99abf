// What outlives a reset, and the frame that every entry point runs in.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <new>
#include <system_error>

#include "cpu-device/runtime/context.h"

namespace hostrpc::cpu {

inline thread_local cudaError_t last_error = cudaSuccess;
// Whether the context is current on this thread, as the driver sees it.
inline thread_local bool has_current_context = false;

class Runtime {
 public:
  // Never destroyed: programs call CUDA from their own destructors.
  static Runtime &instance();

  void add_symbol(const void *host_address, Symbol symbol);
  Symbol symbol(const void *host_address, cudaError_t if_unknown);
  void remove_image(const void *image);

  // The context, started if need be.
  std::shared_ptr<Context> context();
  // Null if there is none, or if this thread cannot use it.
  std::shared_ptr<Context> live_context();
  // The driver's references to the context. The last one ends it, unless the runtime uses it.
  void retain();
  void release();
  void reset();
  void shut_down();

 private:
  // A forked child has the parent's context in its memory, but none of its threads.
  bool is_forked_child() const { return owner_ != 0 && owner_ != getpid(); }
  // Starts the context if need be, and returns the lock.
  std::unique_lock<std::mutex> start();

  std::atomic<pid_t> owner_ = 0;
  std::mutex mutex_;
  std::map<const void *, Symbol> symbols_;
  std::shared_ptr<Context> context_;
  uint64_t last_context_id_ = 0;
  uint64_t driver_references_ = 0;
  bool is_used_by_runtime_ = false;
  bool has_shut_down_ = false;
};

template <typename Body>
cudaError_t result_of(Body body) noexcept {
  try {
    body();
    return cudaSuccess;
  } catch (const Failure &failure) {
    return failure.error;
  } catch (const std::bad_alloc &) {
    return cudaErrorMemoryAllocation;
  } catch (const std::exception &) {
    return cudaErrorOperatingSystem;
  }
}

// A call of the runtime API that needs no context.
template <typename Body>
cudaError_t plain_call(Body body) noexcept {
  const cudaError_t error = result_of(body);
  if (error != cudaSuccess && error != cudaErrorNotReady) last_error = error;
  return error;
}

template <typename Body>
cudaError_t context_call(Body body) noexcept {
  return plain_call([&] {
    const std::shared_ptr<Context> context = Runtime::instance().context();
    context->check();
    body(*context);
  });
}

inline uint64_t address_of(const void *pointer) { return reinterpret_cast<uint64_t>(pointer); }

// The place for a call's result, which may not be null.
template <typename Value>
Value &out(Value *pointer) {
  require(pointer != nullptr);
  return *pointer;
}

}  // namespace hostrpc::cpu
