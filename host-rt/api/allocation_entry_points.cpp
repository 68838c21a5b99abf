// What libhostrpc exports to the hooks that allocate and free.
#include <hostrpc/allocations.h>

#include "host-rt/api/api.h"

using namespace hostrpc;

namespace {

AllocationTable &table() { return AllocationTable::instance(); }
const cuda::Driver *driver() { return driver_of(runtime().backend(Api::kCuda)); }
uint64_t number(const void *pointer) { return reinterpret_cast<uint64_t>(pointer); }

}  // namespace

void __hostrpc_allocated_as(Allocated what, const void *base, size_t size, int device,
                            const void *context) {
  if (size == 0) return;
  const auto [kind, readers] = cuda::describe(driver(), what, device);
  table().add({number(base), number(base) + size}, device, context, kind, readers);
}

void __hostrpc_allocated_in_stream(const void *base, size_t size) {
  if (size == 0) return;
  const auto [kind, readers] = cuda::describe_pool_memory(driver(), number(base));
  table().add_from_pool({number(base), number(base) + size}, kind, readers);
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
