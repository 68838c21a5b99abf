#include "host-rt/api/hip_entry_points.h"

#include "host-rt/api/api.h"
#include "host-rt/backends/hip/backend.h"

using namespace hostrpc;

void __hostrpc_hip_before_launch() { runtime().before_launch(Api::kHip); }

// The host can often address an AMD GPU's memory, but would not see what is in its caches.
void __hostrpc_hip_allocated(Allocated what, const void *base, size_t size, int device) {
  if (size == 0) return;
  const auto begin = reinterpret_cast<uint64_t>(base);
  const MemoryDescription memory =
      what == Allocated::kDevice
          ? MemoryDescription{MemoryKind::kDeviceOnly, {.context_id = hip::context_id(device)}}
          : MemoryDescription{MemoryKind::kHostVisible};
  AllocationTable::instance().add({begin, begin + size}, hip::kFirstDeviceInTable + device, nullptr,
                                  memory.kind, memory.readers);
}

// The pool may be another device's, so nothing is said of who can read it.
void __hostrpc_hip_allocated_in_stream(const void *base, size_t size) {
  const auto begin = reinterpret_cast<uint64_t>(base);
  if (size != 0)
    AllocationTable::instance().add_from_pool({begin, begin + size}, MemoryKind::kDeviceOnly);
}

void __hostrpc_hip_before_reset(int device) { hip::unpin_ring(device); }

void __hostrpc_hip_device_reset(int device) {
  hip::count_reset(device);
  __hostrpc_device_reset(hip::kFirstDeviceInTable + device);
}
