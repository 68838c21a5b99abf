#include "compiler/pass/ir/hidden_parameter.h"

#include <llvm/IR/Module.h>

#include "compiler/pass/ir/call_graph.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

Constant *null_pointer(LLVMContext &context) {
  return ConstantPointerNull::get(PointerType::getUnqual(context));
}

// The new parameter is the last fixed one.
FunctionType *widened(const FunctionType &type) {
  SmallVector<Type *> parameters(type.params());
  parameters.push_back(PointerType::getUnqual(type.getContext()));
  return FunctionType::get(type.getReturnType(), parameters, type.isVarArg());
}

CallBase *widen(CallBase &old) {
  LLVMContext &context = old.getContext();
  const unsigned position = old.getFunctionType()->getNumParams();
  SmallVector<Value *> arguments(old.args());
  arguments.insert(arguments.begin() + position, null_pointer(context));
  const AttributeList attributes =
      old.getAttributes().removeFnAttribute(context, Attribute::Memory);
  SmallVector<AttributeSet> parameters;
  for (unsigned i = 0; i < old.arg_size(); ++i) parameters.push_back(attributes.getParamAttrs(i));
  parameters.insert(parameters.begin() + position, AttributeSet());

  CallInst *fresh = CallInst::Create(widened(*old.getFunctionType()), old.getCalledOperand(),
                                     arguments, "", old.getIterator());
  fresh->setAttributes(
      AttributeList::get(context, attributes.getFnAttrs(), attributes.getRetAttrs(), parameters));
  fresh->setCallingConv(old.getCallingConv());
  fresh->copyMetadata(old);
  fresh->takeName(&old);
  old.replaceAllUsesWith(fresh);
  old.eraseFromParent();
  return fresh;
}

}  // namespace

Function *thunk_for_address(Function &declaration) {
  Function *thunk =
      Function::Create(declaration.getFunctionType(), GlobalValue::InternalLinkage,
                       declaration.getName() + "_by_address", declaration.getParent());
  declaration.replaceUsesWithIf(thunk, [](const Use &use) { return !is_callee(use); });
  IRBuilder<> builder(BasicBlock::Create(declaration.getContext(), "", thunk));
  const SmallVector<Value *> arguments(make_pointer_range(thunk->args()));
  Value *result = builder.CreateCall(&declaration, arguments);
  builder.CreateRet(result->getType()->isVoidTy() ? nullptr : result);
  return thunk;
}

Function *add_last_parameter(Function &function) {
  return change_type(function, *widened(*function.getFunctionType()));
}

Function *change_type(Function &function, FunctionType &type) {
  Function *fresh = Function::Create(&type, function.getLinkage(), function.getAddressSpace(), "",
                                     function.getParent());
  fresh->copyAttributesFrom(&function);
  fresh->removeFnAttr(Attribute::Memory);
  fresh->copyMetadata(&function, 0);
  fresh->takeName(&function);
  fresh->splice(fresh->begin(), &function);
  for (auto [from, to] : zip(function.args(), fresh->args())) {
    from.replaceAllUsesWith(&to);
    to.takeName(&from);
  }
  function.replaceAllUsesWith(fresh);
  function.eraseFromParent();
  return fresh;
}

HiddenParameter::HiddenParameter(Module &program, SetVector<Function *> users) {
  const bool indirect = add_callers(program, users);
  SetVector<Function *> changing = users;
  SmallVector<CallBase *> calls;
  if (indirect) {
    // Any pointer may hold any of these, so all of them change together.
    calls = indirect_calls(program);
    for (Function *function : to_vector(make_pointer_range(program))) {
      if (!is_indirect_target(*function)) continue;
      // A function that the driver defines, such as free, cannot change its signature.
      changing.insert(function->isDeclaration() ? thunk_for_address(*function) : function);
    }
  }
  for (Function *function : changing) {
    const bool holds = users.contains(function);
    if (!is_kernel(*function)) {
      append_range(calls, direct_calls(*function));
      function = add_last_parameter(*function);
    }
    if (holds) holders_.push_back(function);
  }
  for (CallBase *call : calls) calls_.push_back(widen(*call));
}

Value *HiddenParameter::received_by(Function &holder) const {
  if (is_kernel(holder)) return null_pointer(holder.getContext());
  return holder.getArg(holder.arg_size() - 1);
}

void HiddenParameter::pass_down(const DenseMap<const Function *, Value *> &value_in_holder) const {
  for (CallBase *call : calls_) {
    if (Value *value = value_in_holder.lookup(call->getFunction())) {
      call->setArgOperand(call->getFunctionType()->getNumParams() - 1, value);
    }
  }
}

}  // namespace hostrpc::pass
