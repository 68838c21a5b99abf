// What the functions of hostrpc/library_helpers.h have in common.
#pragma once

#include "host-rt/base/fatal.h"
#include "host-rt/call/invoke.h"
#include "host-rt/call/target.h"

namespace hostrpc::library {

inline Target target_of(const void *pointer) {
  return Target::of(Invoker::current_binding(), reinterpret_cast<uint64_t>(pointer), {});
}

// An address on the chip says nothing of the host's address space, which may have that one too.
inline bool is_only_the_devices(const void *pointer, bool is_on_chip) {
  if (is_on_chip) return pointer != nullptr;
  const Target::Kind kind = target_of(pointer).kind;
  return kind == Target::kDevice || kind == Target::kConstant;
}

[[noreturn]] inline void fail_for_full_heap(const std::string &call) {
  fatal(call +
        "the kernel's heap has no room for the block that it allocates. Free earlier ones, or "
        "raise the limit on that heap (cudaLimitMallocHeapSize)");
}

}  // namespace hostrpc::library
