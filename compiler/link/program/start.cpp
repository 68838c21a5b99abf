// main, with the constructors and destructors around it.
#include <llvm/Transforms/IPO/Internalize.h>

#include <map>

#include "compiler/link/program/steps.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

// By priority, and then in the order of the link.
SmallVector<Function *> take_list(Module &program, StringRef name) {
  GlobalVariable *list = program.getNamedGlobal(name);
  if (list == nullptr) return {};
  std::multimap<uint64_t, Function *> by_priority;
  for (const Value *item : list->getInitializer()->operand_values()) {
    const auto &fields = *cast<ConstantStruct>(item);
    by_priority.emplace(cast<ConstantInt>(fields.getOperand(0))->getZExtValue(),
                        cast<Function>(fields.getOperand(1)));
  }
  list->eraseFromParent();
  return to_vector(make_second_range(by_priority));
}

void register_destructors(IRBuilder<> &builder, Module &program) {
  const SmallVector<Function *> destructors = take_list(program, "llvm.global_dtors");
  if (destructors.empty()) return;
  Function *handler = Function::Create(FunctionType::get(builder.getVoidTy(), false),
                                       GlobalValue::InternalLinkage, "destructors", program);
  IRBuilder<> body(BasicBlock::Create(program.getContext(), "", handler));
  for (Function *destructor : reverse(destructors)) call_loosely(body, *destructor, {});
  body.CreateRetVoid();
  pass::call_runtime(builder, "__hostrpc_c_atexit", builder.getInt32Ty(), {handler});
}

}  // namespace

// Nothing outside the program can name what the used lists would keep.
void drop_used_lists(Module &program) {
  for (const StringRef name : {"llvm.used", "llvm.compiler.used", "llvm.global.annotations"}) {
    if (GlobalVariable *list = program.getNamedGlobal(name)) list->eraseFromParent();
  }
}

Error define_start(Module &program) {
  Function *main = program.getFunction("main");
  if (main == nullptr || main->isDeclaration()) return createStringError(kNoMain);
  IRBuilder<> builder(program.getContext());
  Function *run = Function::Create(
      FunctionType::get(builder.getInt32Ty(), {builder.getInt32Ty(), builder.getPtrTy()}, false),
      GlobalValue::ExternalLinkage, kRunMain, program);
  builder.SetInsertPoint(BasicBlock::Create(program.getContext(), "", run));
  register_destructors(builder, program);
  const auto call_with_arguments = [&](Function &function) {
    SmallVector<Value *> arguments(make_pointer_range(run->args()));
    if (function.arg_size() > arguments.size()) {
      arguments.push_back(builder.CreateLoad(
          builder.getPtrTy(), program.getOrInsertGlobal("__environ", builder.getPtrTy())));
    }
    return call_loosely(builder, function, arguments);
  };
  for (Function *constructor : take_list(program, "llvm.global_ctors"))
    call_with_arguments(*constructor);
  builder.CreateRet(coerce(builder, call_with_arguments(*main), builder.getInt32Ty()));
  internalizeModule(program, [](const GlobalValue &value) { return value.getName() == kRunMain; });
  return Error::success();
}

}  // namespace hostrpc::program
