// Explains a fault, which usually means that a host function followed a device pointer, went
// outside its copy, or used a pointer that it had kept.
#pragma once

#include <hostrpc/image.h>

#include <span>

#include "host-rt/copy/bounce_buffer.h"

namespace hostrpc {

// What a copy ends with.
enum class Boundary : uint8_t { kObject, kContract, kTerminator };

// These follow an argument's name in a message.
const char *overrun_problem(Boundary boundary, bool is_write);
constexpr const char *kPartlyWritten =
    "was not written as far as its contract says. Correct WRITTEN in out(ROOM, WRITTEN), or leave "
    "it out";

struct CopiedArgument {
  const CallArgument *argument;
  View view;
  Boundary boundary;
  bool is_output;
};

// A pointer that the function got as the device has it, and must not follow.
struct LeftPointer {
  const CallArgument *argument;
  Range object;  // Empty, and at the pointer, if unknown.
  const char *problem;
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
  std::span<const LeftPointer> left = {};
  bool is_in_child = false;  // The function has forked, and this is the new process.
};

// The call that this thread is in, if any.
[[gnu::tls_model("initial-exec")]] inline thread_local Serving *serving = nullptr;

// The handlers for SIGSEGV and SIGABRT go in front of the program's own, which get every signal
// that is not a host call's, and every SIGABRT.
void install_fault_handlers();

// Says that a function got the device's own address for an object, and may keep it. `borrower`
// starts the message if that address is followed later, and must last for ever.
void note_kept_address(Range object, const char *borrower);

// Looks into an EFAULT. A system call does not fault, and the kernel would see a failure that it
// has not caused. If errno `was_given` that value, only an argument can be to blame.
void explain_bad_address(const Serving &call, bool was_given);

}  // namespace hostrpc
