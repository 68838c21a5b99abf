// Lets a host call find the bounds of a stack or shared object whose address reached it by any
// route. Each function on the way links its escaping objects onto a list, which it hands down in a
// hidden parameter. Unlike inlining, this holds for recursion and for calls through pointers.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>

namespace hostrpc::pass {

// Fills a hostrpc_arg_object in the current function's frame.
llvm::Value *emit_arg_object(llvm::IRBuilder<> &builder, llvm::Value *base, llvm::Value *kind,
                             llvm::Value *size, llvm::Value *next);

// Returns the head of the list in each function that has one. Functions are replaced, but their
// instructions stay, and those in `users` all get a list.
llvm::DenseMap<const llvm::Function *, llvm::Value *> add_object_lists(
    llvm::Module &program, llvm::SetVector<llvm::Function *> users);

}  // namespace hostrpc::pass
