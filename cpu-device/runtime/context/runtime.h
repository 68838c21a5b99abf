// What outlives a reset: the program's symbols, and each device's fault and claim to a context.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "cpu-device/runtime/base/handles.h"
#include "cpu-device/runtime/base/settings.h"
#include "cpu-device/runtime/context/context.h"

namespace hostrpc::cpu {

// Hidden thread-local variables are found together, with one call.
[[gnu::visibility("hidden")]] inline thread_local int current_device = 0;
// The context that is current on this thread, as the driver sees it. It is that device's, or null.
[[gnu::visibility("hidden")]] inline thread_local CUcontext current_context = nullptr;

class Runtime {
 public:
  // Never destroyed: programs call CUDA from their own destructors.
  static Runtime &instance();

  void add_symbol(const void *host_address, Symbol symbol);
  Symbol symbol(const void *host_address, cudaError_t if_unknown);
  bool has_image(const void *image);
  void remove_image(const void *image);

  // The current context, or else the current device's primary one, started if need be.
  std::shared_ptr<Context> context();
  // Null if there is none, or if this thread cannot use it.
  std::shared_ptr<Context> live_context(int device);
  // The primary context's id, or 0 if live_context() has to decide. Each launch asks, so it takes
  // no lock.
  uint64_t known_primary_id(int device) const {
    return is_stream_thread ? 0 : devices_[device].primary_id.load();
  }
  // Sleeps until every device has done the work that it has now.
  void wait_for_all_devices();
  // The driver's references to a context. The last one ends it, unless the runtime uses it.
  void retain(int device);
  void release(int device);
  // A device has one context at a time, so this and the primary one exclude each other.
  CUcontext create(int device, unsigned flags);
  // False if it is not live.
  bool end(CUcontext handle);
  // Fails if a context of the device has ended with a fault. CUDA recovers only in a new process.
  void check_past_fault(int device) const;
  void shut_down();

 private:
  struct Device {
    std::mutex mutex;
    std::shared_ptr<Context> context;
    std::atomic<uint64_t> primary_id = 0;
    uint64_t driver_references = 0;
    bool is_used_by_runtime = false;
    std::atomic<cudaError_t> past_fault = cudaSuccess;
  };

  Runtime();
  void forget_context_ids();
  // A forked child has the parent's contexts in its memory, but none of their threads.
  bool is_forked_child() const { return owner_ != 0 && owner_ != getpid(); }
  // Starts the context if need be, and returns the device's lock.
  std::unique_lock<std::mutex> start(CUcontext handle);
  std::vector<std::shared_ptr<Context>> live_contexts();

  std::atomic<pid_t> owner_ = 0;
  std::atomic<uint64_t> last_context_id_ = 0;
  std::atomic<bool> has_shut_down_ = false;
  std::mutex symbols_mutex_;
  std::map<const void *, Symbol> symbols_;
  std::array<Device, kMaxDevices> devices_;
};

}  // namespace hostrpc::cpu
