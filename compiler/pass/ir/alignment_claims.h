// What the IR claims of the addresses that it accesses. NVPTX takes a claim on trust and picks the
// widest instruction that it allows, which faults if the claim is false.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Operator.h>

namespace hostrpc::pass {

// The alignment of the widest access, a vector of four words.
inline constexpr llvm::Align kWidestAccess = llvm::Align::Constant<16>();

struct AlignmentClaim {
  llvm::Use *pointer;
  llvm::Align claimed;
  uint64_t bytes;  // 1 for a copy or fill of unknown length, which goes a byte at a time.

  // The part of the claim that the access relies on, unless it is merged with its neighbours.
  llvm::Align needed() const {
    return std::min({claimed, llvm::Align(llvm::PowerOf2Ceil(bytes)), kWidestAccess});
  }
};

llvm::SmallVector<AlignmentClaim, 2> alignment_claims(llvm::Instruction &instruction);

// Drops the claims on parameters, results and loaded pointers, so that what LLVM then knows of an
// address follows from how it is computed.
void drop_pointer_claims(llvm::Function &function);

llvm::Align offset_alignment(const llvm::GEPOperator &address, const llvm::DataLayout &layout);

// `pointer` without the offsets that are multiples of `alignment`. Accesses that have the same
// base can share one test.
llvm::Value *alignment_base(llvm::Value *pointer, llvm::Align alignment,
                            const llvm::DataLayout &layout);

llvm::Value *create_is_misaligned(llvm::IRBuilder<> &builder, llvm::Value *pointer,
                                  llvm::Align alignment);

}  // namespace hostrpc::pass
