// Which of an NVPTX kernel's branches can split a warp. LLVM's own analysis needs a target machine,
// which the pass does not have.
#pragma once

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/Function.h>

namespace hostrpc::pass {

using Branches = llvm::SmallPtrSet<const llvm::Instruction *, 16>;

// Leaves out only those that depend on nothing but the kernel's arguments, the block's place and
// the counters of the loops around them, and that no turn of those loops passes by.
Branches find_divergent_branches(llvm::Function &kernel);

}  // namespace hostrpc::pass
