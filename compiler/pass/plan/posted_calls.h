// Which calls need not wait for the host, and where their threads wait for them instead.
#pragma once

#include "compiler/pass/plan/host_calls.h"

namespace hostrpc::pass {

// Comes before the calls are planned, as that adds uses of errno. A call that this allows may still
// have to wait because of its arguments.
void allow_posting(llvm::Module &program, llvm::MutableArrayRef<FoundCall> calls);

// Gives the calls the place of their thread's receipt. A thread waits for its own posted calls
// before it traps, and for everyone's before a release that the host or another GPU can acquire.
// Returns the receipt's address in each kernel that has one, for wait_at_thread_ends().
llvm::SmallVector<llvm::Instruction *> add_receipts_and_waits(
    llvm::Module &program, llvm::MutableArrayRef<HostCall> calls);

}  // namespace hostrpc::pass
