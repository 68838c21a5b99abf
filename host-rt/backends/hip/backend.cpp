#include "host-rt/backends/hip/backend.h"

#include <atomic>
#include <thread>

#include "host-rt/backends/hip/library.h"

namespace hostrpc::hip {
namespace {

// What outlives a device's contexts.
struct DeviceRecord {
  std::atomic<uint32_t> resets = 0;
  std::atomic<void *> pinned_ring = nullptr;
  std::atomic<DeviceRecord *> next = nullptr;  // That of the device with the next number.
};

// Each launch comes here, so this takes no lock. The records stay, as exit handlers may launch.
DeviceRecord &record_of(int device) {
  static constinit DeviceRecord first;
  DeviceRecord *record = &first;
  for (int i = 0; i < device; ++i, record = record->next) {
    if (record->next != nullptr) continue;
    auto *added = new DeviceRecord;
    if (DeviceRecord *none = nullptr; !record->next.compare_exchange_strong(none, added))
      delete added;
  }
  return *record;
}

// Lets a first launch happen while a stream is being captured into a graph.
class OutsideCapture {
 public:
  explicit OutsideCapture(const Library &hip) : hip_(hip) { hip_.exchange_capture_mode(&mode_); }
  OutsideCapture(const OutsideCapture &) = delete;
  OutsideCapture &operator=(const OutsideCapture &) = delete;
  ~OutsideCapture() { hip_.exchange_capture_mode(&mode_); }

 private:
  const Library &hip_;
  int mode_ = kRelaxedCaptureMode;
};

// Before HIP 7, any call replaces the thread's last error. So none is made on a thread whose own
// call has just failed, not even the one that Device::exchange_capture_mode stands for.
class HipDevice : public Device {
 public:
  HipDevice(const Library &hip, ContextName name)
      : hip_(hip), ordinal_(ordinal_of(name.handle)), id_(name.id) {}

  // A device that reports 32 also runs kernels that were compiled for 64.
  uint32_t warp_lanes() const override { return 64; }

  void open() override {
    const OutsideCapture relaxed(hip_);
    // Streams of one priority share a few hardware queues, where ours could be behind a kernel.
    int least = 0;
    int greatest = 0;
    hip_.check(hip_.get_priority_range(&least, &greatest), "find the streams' priorities");
    hip_.check(hip_.stream_create(&stream_, kNonBlockingStream, greatest), "create a stream");
  }

  int ordinal() const override { return ordinal_; }

  std::string pci_bus_id() const override {
    char id[32] = {};
    return hip_.get_pci_bus_id(id, sizeof id - 1, ordinal_) == kOk ? id : "";
  }

  // Registered memory is fine-grained. Unlike hipHostMalloc's it stays mapped after a reset and
  // HIP's teardown, under a service thread that is still reading it.
  uint64_t pin(void *memory, size_t size) override {
    const OutsideCapture relaxed(hip_);
    void *address = nullptr;
    hip_.check(hip_.host_register(memory, size, kHostRegisterMapped), "pin the ring");
    hip_.check(hip_.host_get_device_pointer(&address, memory, 0), "map the ring");
    record_of(ordinal_).pinned_ring = memory;
    return reinterpret_cast<uint64_t>(address);
  }

  uint64_t allocate(size_t size) override {
    const OutsideCapture relaxed(hip_);
    void *address = nullptr;
    hip_.check(hip_.device_malloc(&address, size), "allocate the ring's state");
    return reinterpret_cast<uint64_t>(address);
  }

  void *allocate_pinned(size_t size) override {
    const OutsideCapture relaxed(hip_);
    void *memory = nullptr;
    constexpr unsigned kFlags = kHostMallocPortable | kHostMallocMapped | kHostMallocCoherent;
    hip_.check(hip_.host_malloc(&memory, size, kFlags), "pin memory for host-owned results");
    return memory;
  }

  void write(uint64_t to, const void *from, size_t size) override {
    copy(reinterpret_cast<void *>(to), from, size, kHostToDevice);
  }

  void read(void *to, uint64_t from, size_t size) override {
    copy(to, reinterpret_cast<const void *>(from), size, kDeviceToHost);
  }

  bool has_ended() override { return context_id(ordinal_) != id_; }

  // Our stream is idle, so this does not wait.
  bool has_faulted() override {
    if (stream_ == nullptr || has_ended()) return false;
    Status status = kOk;
    std::thread([&] {
      hip_.set_device(ordinal_);
      const OutsideCapture relaxed(hip_);
      status = hip_.stream_synchronize(stream_);
    }).join();
    return is_fault(status);
  }

 private:
  void copy(void *to, const void *from, size_t size, int direction) const {
    const OutsideCapture relaxed(hip_);
    Status status = hip_.memcpy_async(to, from, size, direction, stream_);
    if (status == kOk) status = hip_.stream_synchronize(stream_);
    if (status != kOk) throw Error(hip_.error_name(status), HOSTRPC_ERROR_DEVICE);
  }

  const Library &hip_;
  int ordinal_;
  unsigned long long id_;
  void *stream_ = nullptr;
};

class HipBackend : public Backend {
 public:
  explicit HipBackend(const Library &hip) : hip_(hip) {}

  void *current_handle() const override {
    int device = 0;
    return hip_.get_device(&device) == kOk ? handle_of(device) : nullptr;
  }

  std::optional<ContextName> name_of(void *handle) const override {
    if (handle == nullptr) return std::nullopt;
    return ContextName{handle, context_id(ordinal_of(handle))};
  }

  std::unique_ptr<Device> device_of(ContextName name) const override {
    return std::make_unique<HipDevice>(hip_, name);
  }

  void synchronise(ContextName name) const override {
    const int device = ordinal_of(name.handle);
    if (context_id(device) == name.id && hip_.set_device(device) == kOk) hip_.device_synchronize();
  }

 private:
  Library hip_;
};

}  // namespace

std::optional<Library> Library::find() {
  // A second copy of the runtime would know nothing of the program's kernels.
  std::string path;
  for_each_loaded_object([&](const LoadedObject &object) {
    if (path.empty() && object.file().starts_with("libamdhip64")) path = object.path;
  });
  const auto loaded = path.empty() ? SharedLibrary{} : SharedLibrary::if_loaded(path.c_str());
  if (!loaded) return std::nullopt;
  return Library{{loaded, path.c_str(), "; HIP 5.2 or later is needed"}};
}

void Library::check(Status status, const char *action) const {
  if (status != kOk) fatal(std::string("cannot ") + action + ": " + error_name(status));
}

std::unique_ptr<Backend> load_backend() {
  const std::optional<Library> hip = Library::find();
  if (!hip) return nullptr;
  expect_mapped_device_memory();
  return std::make_unique<HipBackend>(*hip);
}

unsigned long long context_id(int device) {
  constexpr unsigned long long kApartFromOtherApis = 0x48ULL << 56;
  return kApartFromOtherApis | static_cast<unsigned long long>(device) << 32 |
         record_of(device).resets;
}

void unpin_ring(int device) {
  void *ring = record_of(device).pinned_ring.exchange(nullptr);
  const std::optional<Library> hip = ring != nullptr ? Library::find() : std::nullopt;
  if (!hip) return;
  const OutsideCapture relaxed(*hip);
  hip->host_unregister(ring);  // This fails only after a fault, which the reset will report.
}

void count_reset(int device) { ++record_of(device).resets; }

}  // namespace hostrpc::hip
