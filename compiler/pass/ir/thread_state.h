// What the C library keeps for each thread, errno and strtok's place, and the receipt of the
// thread's last posted call. A GPU has no thread-local storage, so it lives in the kernel's frame,
// and its address is handed down in a hidden parameter.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "compiler/pass/ir/call_graph.h"

namespace hostrpc::pass {

// These addresses are placeholders until place_thread_state().
llvm::Value *errno_address(llvm::IRBuilder<> &builder);
llvm::Value *next_token_address(llvm::IRBuilder<> &builder);
llvm::Value *receipt_address(llvm::IRBuilder<> &builder);
// An i64 that tells the thread from all others, once it has a stream over its local memory.
llvm::Value *stream_owner_address(llvm::IRBuilder<> &builder);
// Whether `object` is what those point into.
bool is_thread_state(const llvm::Value &object);

bool uses_errno(const llvm::Module &program, const FunctionSet &functions);
// Whether a host function could be given its address.
bool errno_escapes(const llvm::Module &program);
// What errno is after a call that was `sent` it. The host has two ways to set it, and a write
// through `address` counts as the later.
llvm::Value *errno_after_call(llvm::IRBuilder<> &builder, llvm::Value *address, llvm::Value *sent,
                              llvm::Value *replied);

// Functions are replaced, but their instructions stay.
void place_thread_state(llvm::Module &program);

}  // namespace hostrpc::pass
