// clang assigns a float4 with memcpy, which NVPTX's back end splits into 8-byte accesses. nvcc
// moves 16 bytes at once, and kernels are written for that.
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/link/codegen/code_generation.h"

namespace hostrpc::link {
namespace {

using namespace llvm;

constexpr uint64_t kVectorBytes = 16;
// The back end makes a loop of a longer copy.
constexpr uint64_t kLongestCopy = 128;

bool is_whole_vectors(const MemTransferInst &copy) {
  const auto *length = dyn_cast<ConstantInt>(copy.getLength());
  return length != nullptr && !copy.isVolatile() && length->getZExtValue() <= kLongestCopy &&
         length->getZExtValue() % kVectorBytes == 0 &&
         std::min(copy.getDestAlign().valueOrOne(), copy.getSourceAlign().valueOrOne()) >=
             kVectorBytes;
}

void copy_as_vector(MemTransferInst &copy) {
  IRBuilder<> builder(&copy);
  const uint64_t words = cast<ConstantInt>(copy.getLength())->getZExtValue() / sizeof(uint32_t);
  if (words > 0) {
    Value *value = builder.CreateAlignedLoad(FixedVectorType::get(builder.getInt32Ty(), words),
                                             copy.getRawSource(), copy.getSourceAlign());
    builder.CreateAlignedStore(value, copy.getRawDest(), copy.getDestAlign());
  }
  copy.eraseFromParent();
}

}  // namespace

void widen_copies(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    auto *copy = dyn_cast<MemTransferInst>(&instruction);
    if (copy != nullptr && is_whole_vectors(*copy)) copy_as_vector(*copy);
  }
}

}  // namespace hostrpc::link
