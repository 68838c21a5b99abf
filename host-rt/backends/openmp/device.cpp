#include "host-rt/backends/openmp/device.h"

#include "host-rt/backends/cuda/driver.h"
#include "host-rt/base/fatal.h"

namespace hostrpc::openmp {
namespace {

class OpenMpDevice : public Device {
 public:
  OpenMpDevice(const Library &library, int number)
      : library_(library), number_(number), plugin_(plugin_of(library, number)) {}

  // An AMD GPU may run waves of either width.
  uint32_t warp_lanes() const override {
    if (plugin_ == Plugin::kHost) return 1;
    return plugin_ == Plugin::kCuda ? 32 : 64;
  }

  void open() override {}
  int ordinal() const override { return number_; }

  uint64_t pin(void *memory, size_t size) override {
    if (plugin_ == Plugin::kHost) return reinterpret_cast<uint64_t>(memory);
    if (plugin_ == Plugin::kCuda) return pin_with_cuda(memory, size);
    return pin_fine_grained(memory, size);
  }

  // The host's plugin aligns only as malloc does.
  uint64_t allocate(size_t size) override {
    constexpr uint64_t kAlignment = 256;
    const uint64_t base =
        required(library_.target_alloc(size + kAlignment, number_), "allocate the ring's state");
    return base + kAlignment - base % kAlignment;
  }

  void *allocate_pinned(size_t size) override {
    void *memory = library_.target_alloc_host(size, number_);
    // The tool has taken it for device memory.
    AllocationTable::instance().remove(required(memory, "pin memory for host-owned results"));
    return memory;
  }

  void write(uint64_t to, const void *from, size_t size) override {
    copy(reinterpret_cast<void *>(to), number_, from, library_.get_initial_device(), size);
  }

  void read(void *to, uint64_t from, size_t size) override {
    copy(to, library_.get_initial_device(), reinterpret_cast<void *>(from), number_, size);
  }

  // libomptarget has no reset, and ends the process when a region fails.
  bool has_ended() override { return false; }
  bool has_faulted() override { return false; }

 private:
  uint64_t required(void *memory, const char *action) const {
    if (memory == nullptr)
      fatal(std::string("cannot ") + action + " on OpenMP device " + std::to_string(number_));
    return reinterpret_cast<uint64_t>(memory);
  }

  // libomptarget's CUDA plugin locks nothing. Each of its copies and allocations makes the device's
  // context current.
  uint64_t pin_with_cuda(void *memory, size_t size) {
    const std::optional<cuda::Driver> driver = cuda::Driver::load("libcuda.so.1");
    if (!driver) fatal("cannot load libcuda.so.1 for OpenMP device " + std::to_string(number_));
    const uint64_t word = 0;
    const Copy any{allocate(sizeof word), &word, sizeof word};
    copy_ahead_of(std::nullopt, {&any, 1});
    cuda::DeviceAddress address = 0;
    driver->check(driver->mem_host_register(memory, size, cuda::kRegisterDeviceMap),
                  "pin the ring");
    driver->check(driver->mem_host_get_device_pointer(&address, memory, 0), "map the ring");
    return address;
  }

  void copy(void *to, int to_device, const void *from, int from_device, size_t size) const {
    if (library_.target_memcpy(to, from, size, 0, 0, to_device, from_device) != 0)
      throw Error("omp_target_memcpy failed", HOSTRPC_ERROR_DEVICE);
  }

  const Library &library_;
  int number_;
  Plugin plugin_;
};

}  // namespace

Plugin plugin_of(const Library &library, int device) {
  const char *given = library.get_uid_from_device(device);
  const std::string uid = given != nullptr ? given : "unknown";
  if (uid.starts_with("x86_64")) return Plugin::kHost;
  if (uid.starts_with("CUDA")) return Plugin::kCuda;
  if (uid.starts_with("AMDGPU")) return Plugin::kAmdGpu;
  fatal("OpenMP device " + std::to_string(device) + " (" + uid + ") is of an unsupported kind");
}

std::unique_ptr<Device> make_device(const Library &library, int device) {
  return std::make_unique<OpenMpDevice>(library, device);
}

}  // namespace hostrpc::openmp
