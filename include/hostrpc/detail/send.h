// The device runtime as functions that all of a module's call sites share.
#pragma once

#include <hostrpc/detail/module_state.h>

namespace hostrpc::detail {

// The host asks about the pointers inside arguments, if there are any.
template <bool kAnswersRequests = false>
HOSTRPC_INLINED inline device::Outcome send_with_buffers(const device::Call &call) {
  if constexpr (kAnswersRequests) {
    return device::call_with_buffers<device::Answering<>>(call);
  } else {
    return device::call_with_buffers(call);
  }
}

HOSTRPC_CALLED inline device::Outcome send_values(const device::Call &call) {
  return device::call_with_values(call);
}

// Nothing here shows whether a function uses pinned or managed memory, so a call with no buffers
// comes between these two. The pass knows them by their comments, and takes out those that it finds
// no access for.
HOSTRPC_INLINED inline void fence_before_call() {
  asm volatile("fence.acq_rel.sys; // hostrpc: before a call" : : : "memory");
}

HOSTRPC_INLINED inline void fence_after_call() {
  asm volatile(HOSTRPC_ACQUIRE_FENCE ".sys; // hostrpc: after a call" : : : "memory");
}

}  // namespace hostrpc::detail
