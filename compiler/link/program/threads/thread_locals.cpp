// A GPU has no thread-local storage, and the host must reach these variables too. So each becomes
// an array in the program's memory, with an element for each thread.
#include <llvm/IR/ReplaceConstant.h>

#include <map>

#include "compiler/link/program/threads.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

Align alignment_of(const GlobalVariable *variable) {
  return variable->getDataLayout().getPreferredAlign(variable);
}

uint64_t bytes_of(const GlobalVariable &variable) {
  return variable.getDataLayout().getTypeAllocSize(variable.getValueType());
}

// A thread does this for itself when it is first used, so the pages of the others stay untouched.
void define_start(Module &program, ArrayRef<GlobalVariable *> variables) {
  Function &start = runtime_function(program, "__hostrpc_start_thread_locals");
  start.setLinkage(GlobalValue::InternalLinkage);
  start.setAttributes({});
  IRBuilder<> builder(BasicBlock::Create(program.getContext(), "", &start));
  for (GlobalVariable *variable : variables) {
    Constant *value = variable->getInitializer();
    const Align alignment = alignment_of(variable);
    if (value->isNullValue()) {
      builder.CreateMemSet(variable, builder.getInt8(0), bytes_of(*variable), alignment);
      continue;
    }
    auto *model =
        new GlobalVariable(program, value->getType(), true, GlobalValue::PrivateLinkage, value);
    model->setAlignment(alignment);
    builder.CreateMemCpy(variable, alignment, model, alignment, bytes_of(*variable));
  }
  builder.CreateRetVoid();
}

Value *address_of_own(IRBuilder<> &builder, uint64_t bytes_before, uint64_t stride) {
  constexpr size_t kThreads = offsetof(Layout, threads);
  const auto times = [&](Value *count, uint64_t bytes) {
    return builder.CreateNUWMul(builder.CreateZExt(count, builder.getInt64Ty()),
                                builder.getInt64(bytes));
  };
  Value *capacity =
      load_layout(builder, kThreads + offsetof(Threads, capacity), builder.getInt32Ty());
  Value *array = builder.CreatePtrAdd(load_layout(builder, kThreads + offsetof(Threads, locals)),
                                      times(capacity, bytes_before));
  Module &program = *builder.GetInsertBlock()->getModule();
  return builder.CreatePtrAdd(
      array, times(builder.CreateCall(&runtime_function(program, kThreadIndex)), stride));
}

}  // namespace

GlobalVariable *add_thread_variable(Module &program, Type *type, const Twine &name) {
  const bool is_one_of_many = has_threads(program);
  return new GlobalVariable(
      program, type, false, GlobalValue::InternalLinkage, Constant::getNullValue(type), name,
      nullptr, is_one_of_many ? GlobalValue::LocalExecTLSModel : GlobalValue::NotThreadLocal,
      is_one_of_many ? 0 : kGlobalSpace);
}

uint64_t lower_thread_locals(Module &program, pass::Diagnostics &diagnostics) {
  // In this order each array starts aligned, whatever the count of threads.
  std::multimap<Align, GlobalVariable *, std::greater<>> by_alignment;
  for (GlobalVariable &variable : program.globals()) {
    if (variable.isThreadLocal()) by_alignment.emplace(alignment_of(&variable), &variable);
  }
  const SmallVector<GlobalVariable *> variables(make_second_range(by_alignment));
  convertUsersOfConstantsToInstructions(to_vector_of<Constant *>(variables));
  for (const GlobalVariable *variable : variables) check_alignment(*variable, diagnostics);
  define_start(program, variables);
  uint64_t bytes = 0;
  for (GlobalVariable *variable : variables) {
    const uint64_t stride =
        alignTo(std::max<uint64_t>(bytes_of(*variable), 1), alignment_of(variable));
    pass::replace_in_code(
        *variable, [&](IRBuilder<> &builder) { return address_of_own(builder, bytes, stride); });
    bytes += stride;
    variable->removeDeadConstantUsers();
    variable->eraseFromParent();
  }
  return bytes;
}

}  // namespace hostrpc::program
