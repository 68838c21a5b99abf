// What a vendor's runtime has to do for libhostrpc. Only application threads call any of it.
#pragma once

#include <hostrpc/allocations.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "host-rt/memory/allocation_table.h"

namespace hostrpc {

// A process has at most one back end for each.
enum class Api : uint8_t { kCuda, kHip, kOpenMp };
constexpr size_t kApis = 3;

// Of an image with this Image::driver_library.
Api api_of(std::string_view driver_library);

// A reset keeps the handle and changes the id. No two contexts of a process share an id.
struct ContextName {
  void *handle;
  unsigned long long id;
};

struct MemoryDescription {
  MemoryKind kind = MemoryKind::kUnknown;
  Readers readers = {};
};

// Why an operation failed, in the vendor's words. Empty if it did not.
using Failure = std::string;

// The vendor's handle. Nothing if the launch comes later, in a stream that is not known.
using LaunchStream = std::optional<void *>;

// From pinned memory that stays, to the device.
struct Copy {
  uint64_t to;
  const void *from;
  size_t size;
};

enum class Copied : uint8_t {
  kNever,     // Only in a context that a kernel has broken, which the launch will report.
  kNow,       // They are complete.
  kInStream,  // They come before the stream's next work.
  kSoon,      // The stream is only being captured, so they are in another.
};

// A device, as one context sees it. That context is current whenever it is asked to act.
class Device {
 public:
  static constexpr int kRelaxedCapture = 2;

  virtual ~Device() = default;

  virtual uint32_t warp_lanes() const = 0;
  // Sets the calling thread's mode of stream capture, and gives the old one.
  virtual void exchange_capture_mode(int & /*mode*/) {}

  // Comes before all that follow. Those that cannot report a failure end the process with it.
  virtual void open() = 0;
  virtual int ordinal() const = 0;
  // Like "0000:3b:00.0". Empty if it is not known.
  virtual std::string pci_bus_id() const { return {}; }

  // Makes the ring's memory coherent with the device, and returns its address there.
  virtual uint64_t pin(void *memory, size_t size) = 0;
  // Both go with the context. The second has the same address on both sides.
  virtual uint64_t allocate(size_t size) = 0;
  virtual void *allocate_pinned(size_t size) = 0;

  // Complete on return. Neither is ordered after the program's kernels, but may queue behind one.
  virtual Failure write(uint64_t to, const void *from, size_t size) = 0;
  virtual Failure read(void *to, uint64_t from, size_t size) = 0;

  // For a launch. Unless a vendor does better, this is write().
  virtual Copied copy_ahead_of(LaunchStream stream, std::span<const Copy> copies);
  // Unlike its handle, this names one stream for good. Nothing if it can take no copies now.
  virtual std::optional<uint64_t> id_of(LaunchStream /*stream*/) { return std::nullopt; }
  // Of the last copies that were not complete on return.
  virtual bool have_copies_arrived() { return true; }

  // Loads all the kernels of the module that has this one, where a first launch would otherwise.
  virtual void load_kernels_beside(void * /*function*/) {}

  // From any thread and context, and perhaps before open(). Either means that no kernel will run
  // again.
  virtual bool has_ended() = 0;
  virtual bool has_faulted() = 0;
};

// Lets a launch be prepared while a stream is being captured into a graph.
class RelaxedCapture {
 public:
  explicit RelaxedCapture(Device &device) : device_(device) {
    device_.exchange_capture_mode(mode_);
  }
  RelaxedCapture(const RelaxedCapture &) = delete;
  RelaxedCapture &operator=(const RelaxedCapture &) = delete;
  ~RelaxedCapture() { device_.exchange_capture_mode(mode_); }

 private:
  Device &device_;
  int mode_ = Device::kRelaxedCapture;
};

class Backend {
 public:
  // Null if the vendor's library is not installed.
  static std::unique_ptr<Backend> load(const std::string &driver_library);

  virtual ~Backend() = default;

  // Of the context in which the calling thread would launch. Null if it has none.
  virtual void *current_handle() const = 0;
  // Nothing unless the handle is a live context's.
  virtual std::optional<ContextName> name_of(void *handle) const = 0;
  virtual std::unique_ptr<Device> device_of(ContextName name) const = 0;
  // Waits for all its work, unless it is gone. On a thread that does nothing else.
  virtual void synchronise(ContextName name) const = 0;
};

}  // namespace hostrpc
