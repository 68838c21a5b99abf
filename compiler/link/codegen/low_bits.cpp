#include "compiler/link/codegen/low_bits.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/NVPTXAddrSpace.h>

namespace hostrpc::link {

using namespace llvm;

namespace {

// No access is wider than 16 bytes.
constexpr unsigned kUsefulBits = 4;

LowBits low_bits_of(Value &value, ScalarEvolution &evolution) {
  LowBits known;
  const SCEV *offset = evolution.getSCEV(&value);
  if (value.getType()->isPointerTy()) {
    const auto *base = dyn_cast<SCEVUnknown>(evolution.getPointerBase(offset));
    if (base == nullptr || !isa<Constant>(base->getValue())) return known;
    known.base = base->getValue();
    offset = evolution.removePointerBase(offset);
  }
  for (uint64_t remainder = 0; remainder < 1U << kUsefulBits; ++remainder) {
    const SCEV *rest =
        evolution.getMinusSCEV(offset, evolution.getConstant(offset->getType(), remainder));
    const uint64_t step = 1U << std::min(evolution.getMinTrailingZeros(rest), kUsefulBits);
    if (step > known.step) known = {known.base, step, remainder % step};
  }
  return known;
}

bool may_address_shared_memory(const Type &type) {
  if (type.isPointerTy()) return type.getPointerAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED;
  return type.isIntegerTy(32) || type.isIntegerTy(64);
}

}  // namespace

Value *LowBits::strip(IRBuilder<> &builder, Value *value) const {
  if (base == nullptr) return value;
  return builder.CreateSub(builder.CreatePtrToInt(value, builder.getInt64Ty()),
                           builder.CreatePtrToInt(base, builder.getInt64Ty()));
}

Value *LowBits::restore(IRBuilder<> &builder, Value *stripped) const {
  Value *offset = stripped;
  if (step > 1) {
    Value *mask = ConstantInt::getSigned(offset->getType(), -static_cast<int64_t>(step));
    offset = builder.CreateOr(builder.CreateAnd(offset, mask), remainder);
  }
  return base == nullptr ? offset : builder.CreatePtrAdd(base, offset);
}

DenseMap<Value *, LowBits> find_low_bits(Function &function) {
  const TargetLibraryInfoImpl target_library(function.getParent()->getTargetTriple());
  TargetLibraryInfo library(target_library);
  AssumptionCache assumptions(function);
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  ScalarEvolution evolution(function, library, assumptions, dominators, loops);

  DenseMap<Value *, LowBits> found;
  for (Instruction &value : instructions(function)) {
    if (may_address_shared_memory(*value.getType()) &&
        value.isUsedOutsideOfBlock(value.getParent())) {
      found[&value] = low_bits_of(value, evolution);
    }
  }
  return found;
}

}  // namespace hostrpc::link
