// The instructions at which something outside a thread depends on it.
#pragma once

#include <llvm/IR/Instruction.h>

namespace hostrpc::pass {

// Or a failed assert.
bool is_trap(const llvm::Instruction &instruction);

// Other than a return from the kernel.
bool is_thread_exit(const llvm::Instruction &instruction);

// A barrier, shuffle or vote, which waits for other threads.
bool is_collective(const llvm::Instruction &instruction);

// One that the host or another GPU can acquire. Tickets order the calls of one device only.
bool is_system_release(const llvm::Instruction &instruction);

}  // namespace hostrpc::pass
