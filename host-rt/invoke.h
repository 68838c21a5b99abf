// Runs a host function for a kernel, and explains the ways in which it can fail to return.
#pragma once

#include <hostrpc/image.h>
#include <hostrpc/wire.h>

#include <span>

#include "host-rt/faults.h"

namespace hostrpc {

// The `desc` of the host half of the ABI.
struct Invocation {
  const uint64_t *arguments;
  uint64_t result;
};

struct Outcome {
  uint64_t value = 0;
  int error_number = 0;  // 0 unless the call carries it.

  void put_in(wire::Reply &reply) const {
    reply.step = wire::Step::kReturn;
    reply.value = value;
    reply.error_number = error_number;
  }
};

// `arguments` are already translated.
Outcome invoke(const Image &image, uint32_t call_no, const uint64_t *arguments,
               std::span<const CopiedArgument> copied = {});

// The call that this thread is serving, if any.
const CallSite *current_call();

// A service thread calls this once. Afterwards a host function that follows a device pointer, or
// calls exit, ends the process with a message rather than a bare fault or a hang.
void guard_host_calls_on_this_thread();

}  // namespace hostrpc
