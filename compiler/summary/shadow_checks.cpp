// The link refuses a function that it sees use a device variable. One that it cannot follow, as
// behind a virtual call, is stopped when it gets there.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/summary/marks.h"

namespace hostrpc::summary {

using namespace llvm;

namespace {

SmallVector<Value *, 2> accessed_pointers(Instruction &instruction) {
  if (Value *pointer = getLoadStorePointerOperand(&instruction)) return {pointer};
  if (isa<AtomicRMWInst, AtomicCmpXchgInst, MemSetInst>(instruction))
    return {instruction.getOperand(0)};
  if (auto *copy = dyn_cast<MemTransferInst>(&instruction))
    return {copy->getRawDest(), copy->getRawSource()};
  return {};
}

}  // namespace

void check_shadow_accesses(Module &module) {
  if (none_of(module.globals(), is_shadow)) return;
  for (Function &function : module) {
    for (Instruction &instruction : instructions(function)) {
      for (Value *pointer : accessed_pointers(instruction)) {
        const auto *variable = dyn_cast<GlobalVariable>(getUnderlyingObject(pointer));
        if (variable == nullptr || !is_shadow(*variable)) continue;
        IRBuilder<> builder(&instruction);
        const FunctionCallee check = module.getOrInsertFunction(
            "__hostrpc_before_shadow_access", builder.getVoidTy(), builder.getPtrTy());
        builder.CreateCall(check, builder.CreateGlobalString(demangle(variable->getName())));
      }
    }
  }
}

}  // namespace hostrpc::summary
