// What a kernel does with a pointer that a host function has returned.
#pragma once

#include <llvm/IR/Instructions.h>

namespace hostrpc::pass {

struct ResultUses {
  // The operands through which memory is read or written, or which a declared function gets.
  llvm::SmallVector<llvm::Use *> accesses;
  bool is_freed = false;
  bool is_compared = false;  // With another pointer, for its order or its distance.
  bool escapes = false;      // It goes where it cannot be followed, so there may be any other use.
};

ResultUses find_result_uses(llvm::CallInst &call);

// The local variable at `address`, if nothing but whole loads and stores use it. Otherwise null.
llvm::AllocaInst *plain_variable(llvm::Value &address);
// The loads and stores of such a variable.
llvm::SmallVector<llvm::Instruction *> accesses_of(llvm::AllocaInst &variable);

}  // namespace hostrpc::pass
