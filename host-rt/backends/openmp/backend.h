// OpenMP's devices, through libomptarget. Each is one context, which lasts as long as the process.
#pragma once

#include "host-rt/backends/openmp/device.h"

namespace hostrpc::openmp {

// OpenMP has no current device, so a thread's is that of the region which it is starting or
// waiting for.
class Region {
 public:
  explicit Region(int device);
  Region(const Region &) = delete;
  Region &operator=(const Region &) = delete;
  ~Region();

  // Returns nothing if the calling thread is in no region.
  static std::optional<int> current_device();

 private:
  const Region *outer_;
  int device_;
};

class OpenMpBackend : public Backend {
 public:
  static std::unique_ptr<Backend> load(const std::string &library);

  explicit OpenMpBackend(const Library &library) : library_(library) {}

  void *current_handle() const override;
  std::optional<ContextName> name_of(void *handle) const override;
  std::unique_ptr<Device> device_of(ContextName name) const override;
  void synchronise(ContextName name) const override;

  // These two are about the current device.
  uint64_t variable_address(const void *shadow) const;
  bool reads_host_memory() const;

 private:
  Library library_;
};

}  // namespace hostrpc::openmp
