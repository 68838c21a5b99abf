// What the functions of hostrpc/library_helpers.h have in common.
#pragma once

#include "host-rt/base/fatal.h"
#include "host-rt/call/invoke.h"
#include "host-rt/call/pointer_argument.h"

namespace hostrpc::library {

// Of the device's variables and literals, the one that has a byte at the address.
inline const wire::GlobalObject *global_at(uint64_t address) {
  const wire::GlobalObject *global = Invoker::current_binding().find_global(address);
  return global != nullptr && address < global->base + global->size ? global : nullptr;
}

// An address on the chip says nothing of the host's address space, which may have that one too.
inline bool is_only_the_devices(const void *pointer, bool is_on_chip) {
  const auto address = reinterpret_cast<uint64_t>(pointer);
  return address != 0 && (is_on_chip || global_at(address) != nullptr ||
                          !is_host_readable(address, AllocationTable::instance().lookup(address)));
}

[[noreturn]] inline void fail_for_full_heap(const std::string &call) {
  fatal(call +
        "the kernel's heap has no room for the block that it allocates. Free earlier ones, or "
        "raise the limit on that heap (cudaLimitMallocHeapSize)");
}

}  // namespace hostrpc::library
