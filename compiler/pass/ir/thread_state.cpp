#include "compiler/pass/ir/thread_state.h"

#include "compiler/pass/ir/building.h"
#include "compiler/pass/ir/hidden_parameter.h"
#include "compiler/pass/ir/pointer_flow.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

constexpr StringLiteral kThreadState = "__hostrpc_thread_state";

enum Field : uint8_t { kErrno, kReceipt, kNextToken, kStreamOwner };

StructType *state_type(IRBuilder<> &builder) {
  return StructType::get(builder.getInt32Ty(), builder.getInt32Ty(), builder.getPtrTy(),
                         builder.getInt64Ty());
}

Value *field_address(IRBuilder<> &builder, Field field) {
  Value *state = call_runtime(builder, kThreadState, builder.getPtrTy(), {});
  return builder.CreateStructGEP(state_type(builder), state, field);
}

bool any_errno_address(const Module &program, function_ref<bool(const Instruction &)> test) {
  const Function *placeholder = program.getFunction(kThreadState);
  return placeholder != nullptr && any_of(placeholder->users(), [&](const User *state) {
           const auto *field = cast<GetElementPtrInst>(state->user_back());
           return field->hasAllZeroIndices() && test(*field);
         });
}

}  // namespace

Value *errno_address(IRBuilder<> &builder) { return field_address(builder, kErrno); }

Value *receipt_address(IRBuilder<> &builder) { return field_address(builder, kReceipt); }

Value *next_token_address(IRBuilder<> &builder) { return field_address(builder, kNextToken); }

Value *stream_owner_address(IRBuilder<> &builder) { return field_address(builder, kStreamOwner); }

bool is_thread_state(const Value &object) {
  const auto *call = dyn_cast<CallInst>(&object);
  return call != nullptr && call->getCalledOperand()->getName() == kThreadState;
}

bool uses_errno(const Module &program, const FunctionSet &functions) {
  return any_errno_address(program, [&](const Instruction &address) {
    return functions.contains(address.getFunction());
  });
}

bool errno_escapes(const Module &program) { return any_errno_address(program, escapes); }

Value *errno_after_call(IRBuilder<> &builder, Value *address, Value *sent, Value *replied) {
  Value *held = builder.CreateLoad(builder.getInt32Ty(), address);
  return builder.CreateSelect(builder.CreateICmpEQ(held, sent), replied, held);
}

void place_thread_state(Module &program) {
  Function *placeholder = program.getFunction(kThreadState);
  if (placeholder == nullptr) return;
  SetVector<Function *> users;
  for (User *user : placeholder->users()) users.insert(cast<Instruction>(user)->getFunction());

  const HiddenParameter parameter(program, std::move(users));
  DenseMap<const Function *, Value *> states;
  for (Function *function : parameter.holders()) {
    Value *&state = states[function] = parameter.received_by(*function);
    if (!is_kernel(*function)) continue;
    IRBuilder<> builder(&function->getEntryBlock(), function->getEntryBlock().begin());
    state = to_generic(builder, builder.CreateAlloca(state_type(builder), nullptr, "thread_state"));
    builder.CreateStore(Constant::getNullValue(state_type(builder)), state);
  }
  parameter.pass_down(states);
  for (User *user : make_early_inc_range(placeholder->users())) {
    auto *call = cast<Instruction>(user);
    replace_instruction(*call, states.lookup(call->getFunction()));
  }
  placeholder->eraseFromParent();
}

}  // namespace hostrpc::pass
