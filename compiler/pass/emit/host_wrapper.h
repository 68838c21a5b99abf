// Generates the host's call of one function, as the x86-64 System V ABI has it.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "compiler/pass/plan/prototype.h"

namespace hostrpc::pass {

// Takes the arguments from `desc`, calls the function and hands over its result.
void emit_host_call(llvm::IRBuilder<> &builder, const Prototype &prototype, llvm::Value *desc);

}  // namespace hostrpc::pass
