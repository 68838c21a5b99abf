// The parameters through which a host function hands its caller a block from malloc.
#pragma once

#include "compiler/pass/plan/callee.h"

namespace hostrpc::pass {

// The function stores into a temporary, and the caller's pointer gets a block of the kernel's heap.
void move_blocks_to_heap(llvm::CallInst &call, const Callee &callee);

}  // namespace hostrpc::pass
