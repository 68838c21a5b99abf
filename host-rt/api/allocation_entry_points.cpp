// What libhostrpc exports to the hooks that allocate and free.
#include <hostrpc/allocations.h>

#include "host-rt/api/api.h"
#include "host-rt/api/hip_entry_points.h"
#include "host-rt/backends/hip/backend.h"

using namespace hostrpc;

namespace {

AllocationTable &table() { return AllocationTable::instance(); }
const cuda::Driver *driver() { return driver_of(runtime().backend(Api::kCuda)); }
uint64_t number(const void *pointer) { return reinterpret_cast<uint64_t>(pointer); }

Range range_at(const void *base, size_t size) { return {number(base), number(base) + size}; }

}  // namespace

void __hostrpc_allocated_as(Allocated what, const void *base, size_t size, int device,
                            const void *context) {
  if (size == 0) return;
  const auto [kind, readers] = cuda::describe(driver(), what, device);
  table().add(range_at(base, size), device, context, kind, readers);
}

void __hostrpc_allocated_in_stream(const void *base, size_t size) {
  if (size == 0) return;
  const auto [kind, readers] = cuda::describe_pool_memory(driver(), number(base));
  table().add_from_pool(range_at(base, size), kind, readers);
}

uint64_t __hostrpc_allocation_serial(const void *base) { return table().serial_of(number(base)); }

uint64_t __hostrpc_freeing(const void *base) { return table().begin_free(number(base)); }

void __hostrpc_freed(const void *base, uint64_t serial) { table().remove(number(base), serial); }

bool __hostrpc_bounds_required() { return table().bounds_required(); }

void *__hostrpc_queue_free(const void *base, int device, const void *context) {
  return reinterpret_cast<void *>(table().queue_free(number(base), device, context));
}

void __hostrpc_free_reached(void *ticket) { table().free_reached(number(ticket)); }

void __hostrpc_free_returned(void *ticket, bool accepted) {
  table().free_returned(number(ticket), accepted);
}

// The calls that are left may point into the allocations, so they come first.
void __hostrpc_device_reset(int device) {
  runtime().after_context_ended();
  table().remove_all_on(device);
}

void __hostrpc_context_destroyed(const void *context) {
  runtime().after_context_ended();
  table().remove_all_in(context);
}

// The host can often address an AMD GPU's memory, but would not see what is in its caches.
void __hostrpc_hip_allocated(Allocated what, const void *base, size_t size, int device) {
  if (size == 0) return;
  const MemoryDescription memory =
      what == Allocated::kDevice
          ? MemoryDescription{MemoryKind::kDeviceOnly, {.context_id = hip::context_id(device)}}
          : MemoryDescription{MemoryKind::kHostVisible};
  table().add(range_at(base, size), hip::kFirstDeviceInTable + device, nullptr, memory.kind,
              memory.readers);
}

void __hostrpc_hip_lost_coherence(const void *base, size_t size, int device) {
  const std::optional<Range> known = table().find(number(base));
  const Range range = known && known->end != number(base) ? *known : range_at(base, size);
  __hostrpc_hip_allocated(Allocated::kDevice, reinterpret_cast<const void *>(range.begin),
                          range.size(), device);
}

// The pool may be another device's, so nothing is said of who can read it.
void __hostrpc_hip_allocated_in_stream(const void *base, size_t size) {
  if (size != 0) table().add_from_pool(range_at(base, size), MemoryKind::kDeviceOnly);
}

void __hostrpc_hip_before_reset(int device) { hip::unpin_ring(device); }

void __hostrpc_hip_device_reset(int device) {
  hip::count_reset(device);
  __hostrpc_device_reset(hip::kFirstDeviceInTable + device);
}
