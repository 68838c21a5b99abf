// Everything that lives from the first CUDA call until a reset: memory, process, streams, images.
#pragma once

#include <vector_types.h>

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "cpu-device/runtime/device_process.h"
#include "cpu-device/runtime/loaded_image.h"
#include "cpu-device/runtime/memory.h"
#include "cpu-device/runtime/queued_frees.h"
#include "cpu-device/runtime/streams.h"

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
};

class Context {
 public:
  explicit Context(uint64_t id) : id_(id) {}

  // Both wait for all work. `stop` ends the process; `destroy` frees the memory too.
  void stop();
  void destroy();

  uint64_t id() const { return id_; }
  Memory &memory() { return memory_; }
  Streams &streams() { return *streams_; }
  QueuedFrees &queued_frees() { return queued_frees_; }

  // After a kernel's fault, every call fails in the same way until a reset.
  cudaError_t sticky_error() const { return process_.error(); }
  void check() const { require(sticky_error() == cudaSuccess, sticky_error()); }
  void synchronize();
  void synchronize(cudaStream_t stream);

  // Work that has not started when a kernel faults is dropped.
  void submit(cudaStream_t stream, Streams::Work work);
  void launch(const Symbol &symbol, const LaunchShape &shape, void **arguments);
  void copy(uint64_t to, uint64_t from, uint64_t bytes, cudaStream_t stream);
  void fill(uint64_t to, int value, uint64_t bytes, cudaStream_t stream);
  // Fills in the legacy stream, and waits only where the host could see the difference.
  void fill_for_host(uint64_t to, int value, uint64_t bytes);

  // Loads the symbol's image if this is its first use.
  VariableEntry variable(const Symbol &symbol);
  void unload(const void *image);

  std::atomic<uint64_t> stack_limit = kKiB;
  std::atomic<uint64_t> heap_limit = 8 * kMiB;
  std::atomic<uint64_t> printf_limit = kMiB;  // Only remembered: there is no device printf.

 private:
  const LoadedImage &loaded(const void *image);

  const uint64_t id_;
  Memory memory_;
  QueuedFrees queued_frees_;
  DeviceProcess process_{memory_.base(), memory_.file()};
  const std::shared_ptr<Streams> streams_ = std::make_shared<Streams>();
  std::mutex images_mutex_;
  std::map<const void *, LoadedImage> images_;
};

}  // namespace hostrpc::cpu
