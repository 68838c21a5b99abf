#include "host-rt/api/hip_entry_points.h"

#include "host-rt/backends/hip/backend.h"
#include "host-rt/runtime/runtime.h"

namespace hostrpc::hip {
namespace {

Range range_at(const void *base, size_t size) {
  const auto begin = reinterpret_cast<uint64_t>(base);
  return {begin, begin + size};
}

}  // namespace
}  // namespace hostrpc::hip

void __hostrpc_hip_before_launch() {
  hostrpc::Runtime::instance().before_launch(hostrpc::Api::kHip);
}

// The host can often address an AMD GPU's memory, but would not see what is in its caches.
void __hostrpc_hip_allocated(hostrpc::Allocated what, const void *base, size_t size, int device) {
  using namespace hostrpc;
  if (size == 0) return;
  const MemoryDescription memory =
      what == Allocated::kDevice
          ? MemoryDescription{MemoryKind::kDeviceOnly, {.context_id = hip::context_id(device)}}
          : MemoryDescription{MemoryKind::kHostVisible};
  AllocationTable::instance().add(hip::range_at(base, size), hip::kFirstDeviceInTable + device,
                                  nullptr, memory.kind, memory.readers);
}

// The pool may be another device's, so nothing is said of who can read it.
void __hostrpc_hip_allocated_in_stream(const void *base, size_t size) {
  using namespace hostrpc;
  if (size != 0)
    AllocationTable::instance().add_from_pool(hip::range_at(base, size), MemoryKind::kDeviceOnly);
}

void __hostrpc_hip_before_reset(int device) { hostrpc::hip::unpin_ring(device); }

void __hostrpc_hip_device_reset(int device) {
  hostrpc::hip::count_reset(device);
  __hostrpc_device_reset(hostrpc::hip::kFirstDeviceInTable + device);
}
