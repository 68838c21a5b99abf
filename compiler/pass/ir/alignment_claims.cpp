#include "compiler/pass/ir/alignment_claims.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/KnownBits.h>

namespace hostrpc::pass {

using namespace llvm;

namespace {

// Zero if the call itself does not access memory through that argument.
uint64_t bytes_accessed(const CallBase &call, unsigned argument) {
  const DataLayout &layout = call.getDataLayout();
  if (Type *copied = call.getParamByValType(argument)) return layout.getTypeStoreSize(copied);
  if (const auto *copy_or_fill = dyn_cast<MemIntrinsic>(&call)) {
    const auto *length = dyn_cast<ConstantInt>(copy_or_fill->getLength());
    return length != nullptr ? length->getZExtValue() : 1;
  }
  switch (call.getIntrinsicID()) {
    case Intrinsic::masked_load: return layout.getTypeStoreSize(call.getType());
    case Intrinsic::masked_store: return layout.getTypeStoreSize(call.getArgOperand(0)->getType());
    default: return 0;
  }
}

}  // namespace

SmallVector<AlignmentClaim, 2> alignment_claims(Instruction &instruction) {
  SmallVector<AlignmentClaim, 2> claims;
  const auto add = [&](unsigned operand, Align claimed, uint64_t bytes) {
    if (bytes != 0) claims.push_back({&instruction.getOperandUse(operand), claimed, bytes});
  };
  const auto size_of = [&](const Value *value) {
    return instruction.getDataLayout().getTypeStoreSize(value->getType());
  };
  if (const auto *load = dyn_cast<LoadInst>(&instruction)) {
    add(LoadInst::getPointerOperandIndex(), load->getAlign(), size_of(load));
  } else if (const auto *store = dyn_cast<StoreInst>(&instruction)) {
    add(StoreInst::getPointerOperandIndex(), store->getAlign(), size_of(store->getValueOperand()));
  } else if (const auto *update = dyn_cast<AtomicRMWInst>(&instruction)) {
    add(AtomicRMWInst::getPointerOperandIndex(), update->getAlign(), size_of(update));
  } else if (const auto *exchange = dyn_cast<AtomicCmpXchgInst>(&instruction)) {
    add(AtomicCmpXchgInst::getPointerOperandIndex(), exchange->getAlign(),
        size_of(exchange->getNewValOperand()));
  } else if (const auto *call = dyn_cast<CallBase>(&instruction)) {
    for (unsigned argument = 0; argument < call->arg_size(); ++argument) {
      if (const MaybeAlign claimed = call->getParamAlign(argument))
        add(argument, *claimed, bytes_accessed(*call, argument));
    }
  }
  return claims;
}

void drop_pointer_claims(Function &function) {
  function.removeRetAttr(Attribute::Alignment);
  for (Argument &parameter : function.args()) {
    if (!parameter.hasByValAttr()) parameter.removeAttr(Attribute::Alignment);
  }
  for (Instruction &instruction : instructions(function)) {
    instruction.setMetadata(LLVMContext::MD_align, nullptr);
    auto *call = dyn_cast<CallBase>(&instruction);
    if (call == nullptr) continue;
    call->removeRetAttr(Attribute::Alignment);
    for (unsigned argument = 0; argument < call->arg_size(); ++argument) {
      if (bytes_accessed(*call, argument) == 0)
        call->removeParamAttr(argument, Attribute::Alignment);
    }
  }
}

Align offset_alignment(const GEPOperator &address, const DataLayout &layout) {
  const unsigned bits = layout.getIndexTypeSizeInBits(address.getType());
  SmallMapVector<Value *, APInt, 4> scales;
  APInt constant(bits, 0);
  if (!address.collectOffset(layout, bits, scales, constant)) return Align();
  unsigned zeros = std::min(constant.countr_zero(), Log2(kWidestAccess));
  for (const auto &[index, scale] : scales) {
    zeros = std::min(zeros,
                     scale.countr_zero() + computeKnownBits(index, layout).countMinTrailingZeros());
  }
  return Align(uint64_t{1} << zeros);
}

Value *alignment_base(Value *pointer, Align alignment, const DataLayout &layout) {
  for (;;) {
    const auto *address = dyn_cast<GEPOperator>(pointer);
    const bool keeps_alignment = address != nullptr
                                     ? offset_alignment(*address, layout) >= alignment
                                     : isa<AddrSpaceCastOperator>(pointer);
    if (!keeps_alignment) return pointer;
    pointer = cast<User>(pointer)->getOperand(0);
  }
}

Value *create_is_misaligned(IRBuilder<> &builder, Value *pointer, Align alignment) {
  Value *address = builder.CreatePtrToInt(pointer, builder.getInt64Ty());
  return builder.CreateIsNotNull(builder.CreateAnd(address, alignment.value() - 1));
}

}  // namespace hostrpc::pass
