// The device runtime as functions that all of a module's call sites share.
//
// Nothing here can limit a kernel's registers, as the link step does for the pass, and a callee's
// come on top of its callers'. So what is needed after a copy waits in memory.
#pragma once

#include <hostrpc/detail/module_state.h>

namespace hostrpc::detail {

template <typename Requests>
class ThriftySteps {
 public:
  HOSTRPC_INLINED ThriftySteps(const device::Call &call, const device::LaneGroup &group)
      : steps_(call, group) {}

  HOSTRPC_CALLED void open() { steps_.open(); }
  HOSTRPC_CALLED device::Transfer send_ahead(uint32_t buffer) { return steps_.send_ahead(buffer); }
  HOSTRPC_CALLED device::Transfer ask_host(bool resumes) { return steps_.ask_host(resumes); }
  HOSTRPC_INLINED bool has_returned() const { return steps_.has_returned(); }
  HOSTRPC_CALLED device::Outcome outcome() const { return steps_.outcome(); }
  HOSTRPC_CALLED void finish() { steps_.finish(); }

 private:
  device::BufferSteps<Requests> steps_;
};

// The host asks about the pointers inside arguments, if there are any.
template <bool kAnswersRequests = false>
HOSTRPC_CALLED inline device::Outcome send_with_buffers(const device::Call &call) {
  if constexpr (kAnswersRequests) {
    return device::take_steps<ThriftySteps<device::Answering<>>>(call);
  } else {
    return device::take_steps<ThriftySteps<device::NoRequests>>(call);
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
