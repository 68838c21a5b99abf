// Who calls whom in the device program.
#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>

namespace hostrpc::pass {

using FunctionSet = llvm::SetVector<const llvm::Function *>;

// Marks a function that a runtime calls, and that therefore counts as a kernel.
constexpr llvm::StringLiteral kEntry = "hostrpc-entry";

bool is_kernel(const llvm::Function &function);
bool is_callee(const llvm::Use &use);
bool is_indirect_target(const llvm::Function &function);
llvm::SmallVector<llvm::CallBase *> indirect_calls(llvm::Module &program);
llvm::SmallVector<llvm::CallBase *> direct_calls(llvm::Function &function);

// Adds the callers, and returns whether any of the functions is called through a pointer.
bool add_callers(llvm::Module &program, llvm::SetVector<llvm::Function *> &functions);

// `root` comes first. An indirect call is taken to reach every function whose address is taken.
FunctionSet reachable_from(const llvm::Function &root);

// A list that stays as it is while the module changes.
llvm::SmallVector<llvm::GlobalValue *> global_values_of(llvm::Module &program);

}  // namespace hostrpc::pass
