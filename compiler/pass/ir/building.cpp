#include "compiler/pass/ir/building.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/pass/ir/call_graph.h"

namespace hostrpc::pass {

using namespace llvm;

AllocaInst *create_local(Function &function, Type *type, const Twine &name) {
  BasicBlock &entry = function.getEntryBlock();
  return IRBuilder<>(&entry, entry.begin()).CreateAlloca(type, nullptr, name);
}

AllocaInst *create_local_bytes(Function &function, uint64_t size, Align alignment,
                               const Twine &name) {
  AllocaInst *local =
      create_local(function, ArrayType::get(Type::getInt8Ty(function.getContext()), size), name);
  local->setAlignment(alignment);
  return local;
}

Value *to_generic(IRBuilder<> &builder, Value *value) {
  return value->getType()->isPointerTy() ? builder.CreateAddrSpaceCast(value, builder.getPtrTy())
                                         : value;
}

Value *to_wire(IRBuilder<> &builder, Value *value) {
  Type *type = value->getType();
  Type *word = builder.getInt64Ty();
  if (type->isPointerTy()) {
    return builder.CreatePtrToInt(to_generic(builder, value), word);
  }
  Value *bits = builder.CreateBitCast(value, builder.getIntNTy(type->getScalarSizeInBits()));
  return builder.CreateIntCast(bits, word, type->isIntegerTy() && !type->isIntegerTy(1));
}

Value *from_wire(IRBuilder<> &builder, Value *word, Type *type) {
  if (type->isPointerTy()) {
    return builder.CreateAddrSpaceCast(builder.CreateIntToPtr(word, builder.getPtrTy()), type);
  }
  Value *bits = builder.CreateTrunc(word, builder.getIntNTy(type->getScalarSizeInBits()));
  return builder.CreateBitCast(bits, type);
}

CallInst *call_runtime(IRBuilder<> &builder, StringRef name, Type *result,
                       ArrayRef<Value *> arguments) {
  const auto generic = map_to_vector(arguments, [&](Value *v) { return to_generic(builder, v); });
  const auto types = map_to_vector(generic, [](Value *v) { return v->getType(); });
  Module &module = *builder.GetInsertBlock()->getModule();
  return builder.CreateCall(
      module.getOrInsertFunction(name, FunctionType::get(result, types, false)), generic);
}

void replace_instruction(Instruction &old, Value *value) {
  if (!old.use_empty()) old.replaceAllUsesWith(value);
  old.eraseFromParent();
}

void replace_if(Instruction &old, Value *condition, Emitter emit, MDNode *branch_weights) {
  IRBuilder<> builder(&old);
  if (condition == nullptr) return replace_instruction(old, emit(builder));
  Instruction *then_end = nullptr;
  Instruction *else_end = nullptr;
  SplitBlockAndInsertIfThenElse(condition, old.getIterator(), &then_end, &else_end, branch_weights);
  BasicBlock *join = old.getParent();
  old.moveBefore(else_end->getIterator());
  builder.SetInsertPoint(then_end);
  builder.SetCurrentDebugLocation(old.getDebugLoc());
  Value *alternative = emit(builder);
  if (old.use_empty()) return;
  PHINode *result = PHINode::Create(old.getType(), 2, "", join->begin());
  old.replaceAllUsesWith(result);
  result->addIncoming(alternative, then_end->getParent());
  result->addIncoming(&old, old.getParent());
}

void replace_in_code(GlobalValue &value, Emitter compute) {
  DenseMap<Function *, Value *> addresses;
  for (Use &use : make_early_inc_range(value.uses())) {
    auto *user = dyn_cast<Instruction>(use.getUser());
    if (user == nullptr || (isa<Function>(value) && is_callee(use))) continue;
    Value *&address = addresses[user->getFunction()];
    if (address == nullptr) {
      IRBuilder<> builder(&user->getFunction()->front().front());
      address = compute(builder);
    }
    use.set(address);
  }
}

}  // namespace hostrpc::pass
