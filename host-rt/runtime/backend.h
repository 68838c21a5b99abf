// What a vendor's runtime has to do for libhostrpc. Only application threads call any of it.
#pragma once

#include <hostrpc/allocations.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "host-rt/base/fatal.h"
#include "host-rt/memory/allocation_table.h"

namespace hostrpc {

// A process has at most one back end for each API.
enum class Api : uint8_t { kCuda, kHip, kOpenMp };
constexpr size_t kApis = 3;

// Returns the API of an image with this Image::driver_library.
inline Api api_of(std::string_view driver_library) {
  if (driver_library.starts_with("libamdhip64")) return Api::kHip;
  return driver_library.starts_with("libomptarget") ? Api::kOpenMp : Api::kCuda;
}

// A reset keeps the handle and changes the id. No two contexts of a process share an id.
struct ContextName {
  void *handle;
  unsigned long long id;
};

// An API without contexts names a device by its number. No device has the null handle.
inline void *handle_of(int device) { return reinterpret_cast<void *>(intptr_t{device} + 1); }
inline int ordinal_of(void *handle) {
  return static_cast<int>(reinterpret_cast<intptr_t>(handle) - 1);
}

struct MemoryDescription {
  MemoryKind kind = MemoryKind::kUnknown;
  Readers readers = {};
};

// The vendor's handle of a launch's stream. Empty if the launch comes later, in a stream that is
// not known.
using LaunchStream = std::optional<void *>;

// A copy to the device, from pinned memory that outlives it.
struct Copy {
  uint64_t to;
  const void *from;
  size_t size;
};

enum class Copied : uint8_t {
  kNever,     // Only in a context that a kernel has broken, which the launch will report.
  kNow,       // The copies are complete.
  kInStream,  // The copies come before the stream's next work.
  kSoon,      // The stream is only being captured, so the copies are in another.
};

// A device, as one context sees it. That context is current whenever a method is called.
class Device {
 public:
  static constexpr int kRelaxedCapture = 2;

  virtual ~Device() = default;

  virtual uint32_t warp_lanes() const = 0;
  // Sets the calling thread's mode of stream capture, and gives the old one.
  virtual void exchange_capture_mode(int & /*mode*/) {}

  // open() comes before all the methods below. A failure ends the process, unless noted.
  virtual void open() = 0;
  virtual int ordinal() const = 0;
  // Returns an id like "0000:3b:00.0", or an empty one if it is not known.
  virtual std::string pci_bus_id() const { return {}; }

  // Makes the ring's memory coherent with the device, and returns its address there.
  virtual uint64_t pin(void *memory, size_t size) = 0;
  // Allocations end with the context. A pinned one has the same address on both sides.
  virtual uint64_t allocate(size_t size) = 0;
  virtual void *allocate_pinned(size_t size) = 0;

  // These copies are complete on return, or throw an Error with the vendor's reason. They are not
  // ordered after the program's kernels, but may queue behind one.
  virtual void write(uint64_t to, const void *from, size_t size) = 0;
  virtual void read(void *to, uint64_t from, size_t size) = 0;

  // Makes the copies that a launch needs. Unless a vendor does better, this is write().
  virtual Copied copy_ahead_of(LaunchStream /*stream*/, std::span<const Copy> copies) {
    try {
      for (const auto [to, from, size] : copies) write(to, from, size);
      return Copied::kNow;
    } catch (const Error &) {
      return Copied::kNever;
    }
  }
  // Unlike a handle, an id names one stream for good. Empty if the stream can take no copies now.
  virtual std::optional<uint64_t> id_of(LaunchStream /*stream*/) { return std::nullopt; }
  // Asks about the last copies that were not complete on return.
  virtual bool have_copies_arrived() { return true; }

  // Loads all the kernels of the module that has this one, where a first launch would otherwise.
  virtual void load_kernels_beside(void * /*function*/) {}

  // Any thread may ask these, in any context, even before open(). Once either is true, no kernel
  // will run again.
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
  virtual ~Backend() = default;

  // Returns the context in which the calling thread would launch, or null.
  virtual void *current_handle() const = 0;
  // Returns nothing unless the handle is a live context's.
  virtual std::optional<ContextName> name_of(void *handle) const = 0;
  // Returns the id of the calling thread's context. Each launch asks, so this takes no lock.
  virtual std::optional<uint64_t> current_id() const {
    const std::optional<ContextName> name = name_of(current_handle());
    return name ? std::optional<uint64_t>(name->id) : std::nullopt;
  }
  virtual std::unique_ptr<Device> device_of(ContextName name) const = 0;
  // Waits for all the context's work, unless it is gone. Runs on a thread that does nothing else.
  virtual void synchronise(ContextName name) const = 0;
};

}  // namespace hostrpc
