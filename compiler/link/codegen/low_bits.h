// What is known of the alignment of addresses and indices. ptxas relies on it to merge accesses to
// shared memory, and cannot see it in a value that comes back from the stack.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/IRBuilder.h>

namespace hostrpc::link {

// The value is `base` + `remainder` + a multiple of `step`.
struct LowBits {
  llvm::Value *base = nullptr;  // For a pointer: a variable, which only ptxas gives an address.
  uint64_t step = 1;
  uint64_t remainder = 0;

  // What to store in place of `value`.
  llvm::Value *strip(llvm::IRBuilder<> &builder, llvm::Value *value) const;
  // The value again, by arithmetic that shows its low bits.
  llvm::Value *restore(llvm::IRBuilder<> &builder, llvm::Value *stripped) const;
};

// Covers the values that are used outside their own block.
llvm::DenseMap<llvm::Value *, LowBits> find_low_bits(llvm::Function &function);

}  // namespace hostrpc::link
