// The C library's variables that kernels may use, such as optind.
#pragma once

#include <llvm/IR/Module.h>

#include "compiler/pass/ir/diagnostics.h"

namespace hostrpc::pass {

// Makes each read and assignment a host call, and reports any other use.
void forward_library_variables(llvm::Module &program, Diagnostics &diagnostics);

}  // namespace hostrpc::pass
