// Decides which calls carry errno. A kernel in which nothing can look at it pays nothing for it.
#pragma once

#include "compiler/pass/plan/host_calls.h"

namespace hostrpc::pass {

void mark_calls_that_carry_errno(llvm::Module &program, llvm::MutableArrayRef<FoundCall> calls);

}  // namespace hostrpc::pass
