// What libhostrpc exports to the hooks that allocate and free.
#pragma GCC visibility push(default)
#include <hostrpc/allocations.h>
#pragma GCC visibility pop

#include "host-rt/allocation_table.h"

using hostrpc::AllocationTable;

void __hostrpc_allocated(const void *base, size_t size, int device) {
  const auto begin = reinterpret_cast<uint64_t>(base);
  if (size != 0) AllocationTable::instance().add({begin, begin + size}, device);
}

uint64_t __hostrpc_allocation_serial(const void *base) {
  return AllocationTable::instance().serial_of(reinterpret_cast<uint64_t>(base));
}

void __hostrpc_freed(const void *base, uint64_t serial) {
  AllocationTable::instance().remove(reinterpret_cast<uint64_t>(base), serial);
}

void __hostrpc_device_reset(int device) { AllocationTable::instance().remove_all_on(device); }
