// What a device has from its first CUDA call until a reset: memory, process, streams and images.
#pragma once

#include <cuda.h>
#include <vector_types.h>

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "cpu-device/runtime/context/arrays.h"
#include "cpu-device/runtime/context/queued_frees.h"
#include "cpu-device/runtime/context/streams.h"
#include "cpu-device/runtime/context/transfer.h"
#include "cpu-device/runtime/process/device_process.h"
#include "cpu-device/runtime/process/loaded_image.h"
#include "cpu-device/runtime/process/memory.h"

namespace hostrpc::cpu {

inline constexpr Extent kMaxBlockExtent{1024, 1024, 64};
inline constexpr Extent kMaxGridExtent{0x7FFFFFFF, 65535, 65535};

// A kernel or variable, as the program registered it.
struct Symbol {
  const void *image;
  std::string name;
};

struct LaunchShape {
  uint3 grid;
  uint3 block;
  size_t shared_bytes;
  cudaStream_t stream;
  bool is_cooperative = false;
};

// How many such blocks a multiprocessor of compute capability 7.5 holds. A worker holds no fewer.
uint32_t occupancy(const LoadedKernel &kernel, uint32_t lanes, uint64_t dynamic_shared_bytes);

class Context : public std::enable_shared_from_this<Context> {
 public:
  Context(int device, CUcontext handle, uint64_t id) : device_(device), handle_(handle), id_(id) {}

  // `stop` waits for all work and ends the process; `destroy` frees the memory too.
  void stop();
  void destroy();

  int device() const { return device_; }
  CUcontext handle() const { return handle_; }
  uint64_t id() const { return id_; }
  Memory &memory() { return memory_; }
  Streams &streams() { return *streams_; }
  Arrays &arrays() { return arrays_; }
  QueuedFrees &queued_frees() { return queued_frees_; }
  void destroy_stream(cudaStream_t stream);

  // After a kernel's fault, every call fails in the same way.
  cudaError_t sticky_error() const { return process_.error(); }
  void check() const { require(sticky_error() == cudaSuccess, sticky_error()); }
  // The program's own waits, which a capture may forbid.
  void synchronize();
  void synchronize(cudaStream_t stream);
  void check_not_captured(cudaStream_t stream);

  // A stream that is being captured only records work. What has not started when a kernel faults
  // is dropped.
  void submit(cudaStream_t stream, cudaGraphNodeType type, Streams::Work work);
  void launch(const Symbol &symbol, const LaunchShape &shape, void **arguments);
  Streams::Work kernel_work(const Symbol &symbol, const LaunchShape &shape, void **arguments);
  // Waits, if CUDA_LAUNCH_BLOCKING says so.
  void finish_launch(cudaStream_t stream);
  void copy(const Copy &copy, cudaStream_t stream);
  void fill(const Fill &fill, cudaStream_t stream);
  // Fills in the null stream, and waits only where the host could see the difference.
  void fill_for_host(const Fill &fill);

  // These three load the image if this is its first use.
  const LoadedKernel &kernel(const Symbol &symbol);
  VariableEntry variable(const Symbol &symbol);
  const LoadedImage &loaded(const void *image);
  bool has_loaded(const void *image);
  // No kernel of the image may be running.
  void unload(const void *image);

  // The flags of cudaSetDeviceFlags. Those that it accepts say only how to wait or save memory.
  static void check_flags(unsigned flags);
  void set_flags(unsigned flags) { flags_ = flags; }
  unsigned flags() const { return flags_; }

  std::atomic<uint64_t> stack_limit = kKiB;
  std::atomic<uint64_t> heap_limit = 8 * kMiB;
  std::atomic<uint64_t> printf_limit = kMiB;  // Only remembered: there is no device printf.

 private:
  bool is_captured(cudaStream_t stream, cudaGraphNodeType type, const Streams::Work &work);
  void enqueue(cudaStream_t stream, Streams::Work work);
  void wait_until_clear(cudaStream_t stream);

  const int device_;
  CUcontext const handle_;
  const uint64_t id_;
  std::atomic<unsigned> flags_ = 0;
  Memory memory_{device_};
  Arrays arrays_;
  QueuedFrees queued_frees_;
  DeviceProcess process_{memory_};
  const std::shared_ptr<Streams> streams_ = std::make_shared<Streams>(device_);
  std::mutex cooperative_mutex_;  // Two such kernels might each get only a part of the device.
  std::mutex images_mutex_;
  std::map<const void *, LoadedImage> images_;
};

}  // namespace hostrpc::cpu
