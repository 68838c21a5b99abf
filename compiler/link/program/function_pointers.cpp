// A function's address is that of its entry on the host. A call through a pointer becomes a switch
// over the entries of its type, and any other address is called on the host. That covers the host's
// own functions, and a call through a pointer of the wrong type works as it does natively.
#include <llvm/ADT/SmallVectorExtras.h>

#include <map>

#include "common/program/interface.h"
#include "compiler/link/program/steps.h"
#include "compiler/pass/ir/call_graph.h"
#include "compiler/pass/ir/hidden_parameter.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

// With a forwarder, a call of strcmp or fclose through a pointer is what a direct one would be.
Function *forwarder_to(Function &declaration) {
  Function *forwarder = pass::thunk_for_address(declaration);
  const AttributeList passing =
      declaration.getAttributes().removeFnAttributes(declaration.getContext());
  forwarder->setAttributes(passing);
  cast<CallInst>(forwarder->front().front()).setAttributes(passing);
  return forwarder;
}

Constant *entries_start(Module &program) {
  return program.getOrInsertGlobal(kEntries, Type::getInt8Ty(program.getContext()));
}

// A dispatcher takes the pointer, and then the call's arguments.
Function *define_dispatcher(const CallBase &model, ArrayRef<Type *> types,
                            ArrayRef<Function *> entries) {
  auto &program = const_cast<Module &>(*model.getModule());
  LLVMContext &context = program.getContext();
  Function *dispatcher = Function::Create(FunctionType::get(model.getType(), types, false),
                                          GlobalValue::InternalLinkage, "dispatch", program);
  const SmallVector<Value *> arguments(make_pointer_range(drop_begin(dispatcher->args())));
  IRBuilder<> builder(BasicBlock::Create(context, "", dispatcher));
  const auto call_in_block = [&](Value *callee) {
    IRBuilder<> branch(BasicBlock::Create(context, "", dispatcher));
    CallInst *call = branch.CreateCall(model.getFunctionType(), callee, arguments);
    call->setAttributes(model.getAttributes().removeFnAttributes(context));
    return branch.CreateRet(call->getType()->isVoidTy() ? nullptr : call)->getParent();
  };
  Value *pointer = dispatcher->getArg(0);
  Value *offset =
      builder.CreateSub(builder.CreatePtrToInt(pointer, builder.getInt64Ty()),
                        builder.CreatePtrToInt(entries_start(program), builder.getInt64Ty()));
  SwitchInst *choice = builder.CreateSwitch(offset, call_in_block(pointer));
  for (const auto [number, entry] : enumerate(entries)) {
    if (is_of_type(*entry, model))
      choice->addCase(builder.getInt64(number * kEntryBytes), call_in_block(entry));
  }
  return dispatcher;
}

}  // namespace

Entries lower_function_pointers(Module &program) {
  const SmallVector<CallBase *> calls = pass::indirect_calls(program);
  SmallVector<Function *> entries;
  for (Function *function : to_vector(make_pointer_range(program))) {
    function->removeDeadConstantUsers();
    if (all_of(function->uses(), pass::is_callee)) continue;
    if (!function->isDeclaration()) {
      entries.push_back(function);
    } else if (!function->isVarArg() && is_in_c_library(function->getName())) {
      entries.push_back(forwarder_to(*function));
    }
  }
  for (const auto [number, entry] : enumerate(entries)) {
    Constant *address = ConstantExpr::getGetElementPtr(
        Type::getInt8Ty(program.getContext()), entries_start(program),
        ConstantInt::get(Type::getInt64Ty(program.getContext()), number * kEntryBytes));
    entry->replaceUsesWithIf(address, [](const Use &use) { return !pass::is_callee(use); });
  }

  std::map<std::tuple<Type *, SmallVector<Type *>, void *>, Function *> dispatchers;
  for (CallBase *call : calls) {
    SmallVector<Value *> arguments{call->getCalledOperand()};
    append_range(arguments, call->args());
    const auto types = map_to_vector(arguments, std::mem_fn(&Value::getType));
    void *passing = call->getAttributes().removeFnAttributes(program.getContext()).getRawPointer();
    Function *&dispatcher = dispatchers[{call->getFunctionType(), types, passing}];
    if (dispatcher == nullptr) dispatcher = define_dispatcher(*call, types, entries);
    CallInst *dispatch = IRBuilder<>(call).CreateCall(dispatcher, arguments);
    dispatch->setTailCall(call->isTailCall() && !call->hasByValArgument());
    replace_instruction(*call, dispatch);
  }
  return {entries.begin(), entries.end()};
}

void define_callbacks(Module &program, const Entries &entries, HostSide &host) {
  LLVMContext &context = program.getContext();
  Function &run = runtime_function(program, "__hostrpc_run_entry");
  run.setLinkage(GlobalValue::InternalLinkage);
  IRBuilder<> builder(BasicBlock::Create(context, "", &run));
  Value *exchange = load_layout(builder, offsetof(Layout, exchange));
  BasicBlock *end = BasicBlock::Create(context, "end", &run);
  SwitchInst *choice = builder.CreateSwitch(run.getArg(0), end);
  IRBuilder<>(end).CreateRetVoid();
  for (const auto [number, entry] : enumerate(entries)) {
    auto &function = cast<Function>(*entry);
    host.add_entry(function, function.hasFnAttribute(kTakesList));
    builder.SetInsertPoint(BasicBlock::Create(context, "", &run));
    choice->addCase(builder.getInt32(number), builder.GetInsertBlock());
    Slots slots(builder, exchange);
    SmallVector<Value *> arguments;
    for (Type *type : function.getFunctionType()->params()) arguments.push_back(slots.load(type));
    Value *result = call_loosely(builder, function, arguments);
    if (!result->getType()->isVoidTy()) Slots(builder, exchange).store(result);
    builder.CreateBr(end);
  }
}

}  // namespace hostrpc::program
