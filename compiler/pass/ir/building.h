// Builds and rewrites the IR that several steps need.
#pragma once

#include <hostrpc/image.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace hostrpc::pass {

// A variable in the frame of `function`. On some devices its address is not a generic pointer.
llvm::AllocaInst *create_local(llvm::Function &function, llvm::Type *type,
                               const llvm::Twine &name = "");
llvm::AllocaInst *create_local_bytes(llvm::Function &function, uint64_t size, llvm::Align alignment,
                                     const llvm::Twine &name = "");

// Anything but a pointer stays as it is.
llvm::Value *to_generic(llvm::IRBuilder<> &builder, llvm::Value *value);

// Convert between an argument or result and the 64 bits that carry it.
llvm::Value *to_wire(llvm::IRBuilder<> &builder, llvm::Value *value);
llvm::Value *from_wire(llvm::IRBuilder<> &builder, llvm::Value *word, llvm::Type *type);

// Declares the function with the types of `arguments`, whose pointers become generic, and calls it.
llvm::CallInst *call_runtime(llvm::IRBuilder<> &builder, llvm::StringRef name, llvm::Type *result,
                             llvm::ArrayRef<llvm::Value *> arguments);

// `value` may be null if nothing uses the result.
void replace_instruction(llvm::Instruction &old, llvm::Value *value);

// Where `condition` holds, what `emit` makes takes the place of `old`. With no condition it always
// does, and `old` is erased.
using Emitter = llvm::function_ref<llvm::Value *(llvm::IRBuilder<> &)>;
void replace_if(llvm::Instruction &old, llvm::Value *condition, Emitter emit,
                llvm::MDNode *branch_weights = nullptr);

// Has each function that names `value` compute it once, at its start. A call of `value` stays.
void replace_in_code(llvm::GlobalValue &value, Emitter compute);

}  // namespace hostrpc::pass
