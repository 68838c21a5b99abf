#include "host-rt/backends/cuda/backend.h"

namespace hostrpc::cuda {
namespace {

static_assert(Device::kRelaxedCapture == kCaptureModeRelaxed);

class CudaDevice : public Device {
 public:
  CudaDevice(const Driver &driver, ContextName name)
      : driver_(driver), handle_(static_cast<ContextHandle *>(name.handle)), id_(name.id) {}

  uint32_t warp_lanes() const override { return 32; }
  void exchange_capture_mode(int &mode) override { driver_.exchange_capture_mode(&mode); }

  void open() override {
    driver_.check(driver_.ctx_get_device(&ordinal_), "find the context's device");
    is_primary_ = driver_.is_primary_context(handle_, ordinal_);
    // A stream of our own neither waits for the program's kernels nor joins a capture.
    driver_.check(driver_.stream_create(&stream_, kStreamNonBlocking), "create a stream");
    driver_.check(driver_.event_create(&copied_, kEventWithoutTiming), "create an event");
  }

  int ordinal() const override { return ordinal_; }

  std::string pci_bus_id() const override {
    char id[32] = {};
    const bool is_known = driver_.device_get_pci_bus_id != nullptr &&
                          driver_.device_get_pci_bus_id(id, sizeof id - 1, ordinal_) == kSuccess;
    return is_known ? id : "";
  }

  uint64_t pin(void *memory, size_t size) override {
    DeviceAddress address = 0;
    driver_.check(driver_.mem_host_register(memory, size, kRegisterDeviceMap), "pin the ring");
    driver_.check(driver_.mem_host_get_device_pointer(&address, memory, 0), "map the ring");
    return address;
  }

  uint64_t allocate(size_t size) override {
    DeviceAddress address = 0;
    driver_.check(driver_.mem_alloc(&address, size), "allocate the ring's state");
    return address;
  }

  void *allocate_pinned(size_t size) override {
    void *memory = nullptr;
    driver_.check(driver_.mem_host_alloc(&memory, size, kHostAllocPortableAndMapped),
                  "pin memory for host-owned results");
    return memory;
  }

  void write(uint64_t to, const void *from, size_t size) override {
    finish(driver_.memcpy_to_device(to, from, size, stream_));
  }

  void read(void *to, uint64_t from, size_t size) override {
    finish(driver_.memcpy_to_host(to, from, size, stream_));
  }

  Copied copy_ahead_of(LaunchStream stream, std::span<const Copy> copies) override {
    if (!stream) return Device::copy_ahead_of(stream, copies);
    auto *handle = static_cast<StreamHandle *>(*stream);
    // A copy must not become part of the program's graph, whose launch will bring its own.
    if (is_captured(handle)) return enqueue(copies, stream_) ? Copied::kSoon : Copied::kNever;
    // A graph may be launched in another device's stream.
    ContextHandle *context = nullptr;
    if (driver_.stream_get_context(handle, &context) != kSuccess || context != handle_)
      return Device::copy_ahead_of(stream, copies);
    return enqueue(copies, handle) ? Copied::kInStream : Copied::kNever;
  }

  std::optional<uint64_t> id_of(LaunchStream stream) override {
    auto *handle = static_cast<StreamHandle *>(stream.value_or(nullptr));
    unsigned long long id = 0;
    if (!stream || is_captured(handle) || driver_.stream_get_id(handle, &id) != kSuccess)
      return std::nullopt;
    return id;
  }

  bool have_copies_arrived() override { return driver_.event_query(copied_) == kSuccess; }

  void load_kernels_beside(void *function) override {
    void *module = nullptr;
    if (driver_.func_get_module(&module, function) == kSuccess) driver_.load_kernels(module);
  }

  bool has_ended() override {
    // Without a call that fails, which compute-sanitizer would count as the program's error.
    if (is_primary_ && !driver_.has_primary_context(ordinal_)) return true;
    unsigned long long id = 0;
    const Status status = driver_.ctx_get_id(handle_, &id);
    return status == kSuccess ? id != id_
                              : status == kContextIsDestroyed || status == kInvalidContext;
  }

  // A driver call leaves the runtime's last error alone.
  bool has_faulted() override {
    // The stream's handle is valid only while the context is the same.
    unsigned long long id = 0;
    const Status status = driver_.ctx_get_id(handle_, &id);
    if (status != kSuccess || id != id_ || stream_ == nullptr) return is_sticky(status);
    return is_sticky(driver_.stream_query(stream_));
  }

 private:
  // The legacy stream has no answer while a blocking one is being captured.
  bool is_captured(StreamHandle *stream) const {
    int capture = 0;
    return driver_.stream_is_capturing(stream, &capture) != kSuccess || capture != 0;
  }

  bool enqueue(std::span<const Copy> copies, StreamHandle *stream) const {
    for (const auto [to, from, size] : copies) {
      if (driver_.memcpy_to_device(to, from, size, stream) != kSuccess) return false;
    }
    return driver_.event_record(copied_, stream) == kSuccess;
  }

  void finish(Status status) const {
    if (status == kSuccess) status = driver_.stream_synchronize(stream_);
    if (status != kSuccess) throw Error(driver_.name_of(status), HOSTRPC_ERROR_DEVICE);
  }

  const Driver &driver_;
  ContextHandle *handle_;
  unsigned long long id_;
  StreamHandle *stream_ = nullptr;
  EventHandle *copied_ = nullptr;
  int ordinal_ = 0;
  bool is_primary_ = false;
};

}  // namespace

std::unique_ptr<Backend> CudaBackend::load(const std::string &library) {
  const std::optional<Driver> driver = Driver::load(library.c_str());
  return driver ? std::make_unique<CudaBackend>(*driver) : nullptr;
}

std::optional<ContextName> CudaBackend::name_of(void *handle) const {
  const auto id = driver_.id_of(static_cast<ContextHandle *>(handle));
  return id ? std::optional(ContextName{handle, *id}) : std::nullopt;
}

// The null handle stands for the current context.
std::optional<uint64_t> CudaBackend::current_id() const {
  unsigned long long id = 0;
  return driver_.ctx_get_id(nullptr, &id) == kSuccess ? std::optional<uint64_t>(id) : std::nullopt;
}

std::unique_ptr<Device> CudaBackend::device_of(ContextName name) const {
  return std::make_unique<CudaDevice>(driver_, name);
}

void CudaBackend::synchronise(ContextName name) const {
  auto *handle = static_cast<ContextHandle *>(name.handle);
  if (driver_.id_of(handle) != name.id || driver_.ctx_set_current(handle) != kSuccess) return;
  driver_.ctx_synchronize();
  driver_.ctx_set_current(nullptr);
}

}  // namespace hostrpc::cuda
