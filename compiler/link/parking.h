// Keeps a caller's values on the stack for the length of a host call (docs/cold-calls.md).
//
// ptxas gives a callee the registers above those that are live in its caller. Told to use fewer, it
// spills the caller's values where they are defined and used, which is in the hot code.
#pragma once

#include <llvm/IR/Function.h>
#include <llvm/Pass.h>

namespace hostrpc::link {

// Returns whether `function` has changed.
bool park_live_values(llvm::Function &function);

// To run just before instruction selection: earlier, the reloaded values would hide address spaces
// and induction variables from the back end.
llvm::Pass *create_parking_pass();

}  // namespace hostrpc::link
