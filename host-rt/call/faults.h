// Explains a host function's fault, which usually means that it followed a device pointer.
#pragma once

#include <hostrpc/image.h>

#include <span>

#include "host-rt/base/address_space.h"

namespace hostrpc {

// Where to look for a device pointer that the function has tried to follow.
struct CopiedArgument {
  const CallArgument *argument;
  Range host;
};

// The `desc` of the host half of the ABI.
struct Invocation {
  const uint64_t *arguments;
  uint64_t result;
};

struct Serving {
  const CallSite &site;
  Invocation invocation;
  std::span<const CopiedArgument> copied;
  bool is_in_child = false;  // The function has forked, and this is the new process.
};

// The call that this thread is in, if any.
[[gnu::tls_model("initial-exec")]] inline thread_local Serving *serving = nullptr;

// The handlers for SIGSEGV and SIGABRT go in front of the program's own, which get every signal
// that is not a host call's, and every SIGABRT.
void install_fault_handlers();

// Looks into an EFAULT. A system call does not fault, and the kernel would see a failure that it
// has not caused.
void explain_bad_address(const Serving &call);

}  // namespace hostrpc
