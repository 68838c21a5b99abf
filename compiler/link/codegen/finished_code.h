// Code that clang has optimised and the link has nothing to add to. A second run of the optimiser
// would make it differ from what clang alone builds.
#pragma once

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/Module.h>

namespace hostrpc::link {

llvm::SmallPtrSet<llvm::Function *, 16> find_finished_code(llvm::Module &module);

}  // namespace hostrpc::link
