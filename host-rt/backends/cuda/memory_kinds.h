// Learns from the driver who can read memory that the calling thread has just allocated.
#pragma once

#include "host-rt/backends/cuda/driver.h"
#include "host-rt/runtime/backend.h"

namespace hostrpc::cuda {

// `driver` is null while no image has named one.
MemoryDescription describe(const Driver *driver, Allocated what, int device);
MemoryDescription describe_pool_memory(const Driver *driver, DeviceAddress base);

}  // namespace hostrpc::cuda
