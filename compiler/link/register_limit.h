// How many registers a kernel with host calls may have (docs/cold-calls.md).
#pragma once

#include <llvm/IR/Function.h>

#include <string>

namespace hostrpc::link {

// To run before the runtime is linked, which inlines the call that tells such a wrapper apart.
void mark_team_wrappers(llvm::Module &program);

// `own` is what the kernel needs without the call path. The limit is never above one that the user
// set, in the source or in `ptxas_arguments`.
void limit_registers(llvm::Function &kernel, unsigned own,
                     llvm::ArrayRef<std::string> ptxas_arguments);

}  // namespace hostrpc::link
