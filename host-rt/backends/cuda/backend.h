// The back end for the CUDA driver, and for the CPU device, which stands in for it.
#pragma once

#include "host-rt/backends/cuda/driver.h"
#include "host-rt/runtime/backend.h"

namespace hostrpc::cuda {

class CudaBackend : public Backend {
 public:
  static std::unique_ptr<Backend> load(const std::string &library);

  explicit CudaBackend(const Driver &driver) : driver_(driver) {}

  const Driver &driver() const { return driver_; }

  void *current_handle() const override { return driver_.current_context(); }
  std::optional<ContextName> name_of(void *handle) const override;
  std::optional<uint64_t> current_id() const override;
  std::unique_ptr<Device> device_of(ContextName name) const override;
  void synchronise(ContextName name) const override;

 private:
  Driver driver_;
};

// These learn who can read the memory that the calling thread has just allocated. `driver` is null
// while no image has named one.
MemoryDescription describe(const Driver *driver, Allocated what, int device);
MemoryDescription describe_pool_memory(const Driver *driver, DeviceAddress base);

}  // namespace hostrpc::cuda
