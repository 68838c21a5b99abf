// A thread waits for its posted calls before it ends, and must hold up no other lane meanwhile.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace hostrpc::pass {

// A receipt of 0 stands for no call.
void wait_for_receipt(llvm::IRBuilder<> &builder, llvm::Value *receipt);
void wait_for_all_posted(llvm::IRBuilder<> &builder);

// Adds the waits to the kernel that computes `receipt_address` in its entry block. Comes after the
// host calls are rewritten, as it may inline their callers, and before the runtime is linked.
void wait_at_thread_ends(llvm::Instruction &receipt_address);

}  // namespace hostrpc::pass
