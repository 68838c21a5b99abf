// What the C library keeps for each thread: errno, and strtok's place. A GPU has no thread-local
// storage, so it lives in the kernel's frame, and its address is handed down in a hidden parameter.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace hostrpc::pass {

// These are placeholders until place_thread_state().
llvm::Value *errno_address(llvm::IRBuilder<> &builder);
llvm::Value *next_token_address(llvm::IRBuilder<> &builder);

// Functions are replaced, but their instructions stay.
void place_thread_state(llvm::Module &program);

constexpr llvm::StringLiteral kThreadState = "__hostrpc_thread_state";

}  // namespace hostrpc::pass
