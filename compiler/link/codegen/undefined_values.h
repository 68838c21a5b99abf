// ptxas takes a register that a callee may read before writing it to be live from the start of the
// kernel, where it crowds the hot code.
#pragma once

#include <llvm/IR/Module.h>

namespace hostrpc::link {

// Puts zero in place of `undef` and `poison` throughout the call path.
void define_call_path_values(llvm::Module &module);

}  // namespace hostrpc::link
