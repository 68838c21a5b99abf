// The object file of a whole program's source: its IR, and no code for the host.
#pragma once

#include <llvm/IR/Module.h>

namespace hostrpc::program {

// Moves all that `module` has into an offloading section of it.
void pack_for_link(llvm::Module &module, llvm::StringRef archs);

}  // namespace hostrpc::program
