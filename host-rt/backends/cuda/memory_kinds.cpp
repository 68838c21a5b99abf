// Asks the driver who can read a new allocation.
#include "host-rt/backends/cuda/backend.h"

namespace hostrpc::cuda {
namespace {

// Where this is not so, the host loses its access to managed memory while any kernel runs.
bool shares_managed_memory(const Driver &driver, int device) {
  if (driver.device_get_attribute == nullptr) return true;
  int value = 0;
  return driver.device_get_attribute(&value, kConcurrentManagedAccess, device) == kSuccess &&
         value != 0;
}

}  // namespace

MemoryDescription describe(const Driver *driver, Allocated what, int device) {
  if (what == Allocated::kPinned) return {MemoryKind::kHostVisible};
  if (what == Allocated::kManaged) {
    const bool is_shared = driver != nullptr && shares_managed_memory(*driver, device);
    return {is_shared ? MemoryKind::kHostVisible : MemoryKind::kUnknown};
  }
  if (driver == nullptr) return {MemoryKind::kDeviceOnly};
  return {MemoryKind::kDeviceOnly, {.context_id = driver->id_of(driver->current_context())}};
}

// A pool may hold pinned or managed memory, or that of another device than the current one.
MemoryDescription describe_pool_memory(const Driver *driver, DeviceAddress base) {
  if (driver == nullptr) return {};
  // The CPU device is the only device, and has one pool.
  if (driver->pointer_get_attributes == nullptr) return {MemoryKind::kDeviceOnly, {.device = 0}};
  unsigned type = 0;
  unsigned is_managed = 0;
  int device = 0;
  int attributes[] = {kPointerMemoryType, kPointerIsManaged, kPointerDevice};
  void *values[] = {&type, &is_managed, &device};
  if (driver->pointer_get_attributes(std::size(attributes), attributes, values, base) != kSuccess ||
      type != kDeviceMemoryType || is_managed != 0) {
    return {};
  }
  return {MemoryKind::kDeviceOnly, {.device = device}};
}

}  // namespace hostrpc::cuda
