// The address of a host function is not known when the device's code is loaded, so device code gets
// the address of a token instead: an empty device function that is never called.
#include "compiler/pass/ir/call_graph.h"
#include "compiler/pass/ir/target.h"
#include "compiler/pass/plan/plan.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

// A token's attribute, whose value is the host's symbol.
constexpr StringLiteral kToken = "hostrpc-token";

StringRef symbol_of(const Function &token) {
  return token.getFnAttribute(kToken).getValueAsString();
}

}  // namespace

Value *load_host_address(IRBuilder<> &builder, StringRef symbol, CallTable &table) {
  Module &program = *builder.GetInsertBlock()->getModule();
  Constant *addresses = program.getOrInsertGlobal(kFunctionsVariable, builder.getPtrTy(), [&] {
    return new GlobalVariable(program, builder.getPtrTy(), false, GlobalValue::ExternalLinkage,
                              nullptr, kFunctionsVariable, nullptr, GlobalValue::NotThreadLocal,
                              target_of(program).global_space);
  });
  return builder.CreateLoad(
      builder.getPtrTy(),
      builder.CreateConstGEP1_32(builder.getPtrTy(), addresses, table.add_function(symbol.str())));
}

Function *make_token(Function &declaration) {
  Function *token = Function::Create(declaration.getFunctionType(), GlobalValue::InternalLinkage,
                                     "__hostrpc_token", declaration.getParent());
  token->addFnAttr(kToken, GlobalValue::dropLLVMManglingEscape(declaration.getName()));
  IRBuilder<> builder(BasicBlock::Create(declaration.getContext(), "", token));
  builder.CreateIntrinsic(Intrinsic::trap, {});
  builder.CreateUnreachable();
  declaration.replaceUsesWithIf(token, [](const Use &use) { return !is_callee(use); });
  return token;
}

bool is_token(const Value &value) {
  const auto *function = dyn_cast<Function>(&value);
  return function != nullptr && function->hasFnAttribute(kToken);
}

uint32_t function_number(const Function &token, CallTable &table) {
  return table.add_function(symbol_of(token).str());
}

Value *host_address(IRBuilder<> &builder, Value *pointer, CallTable &table) {
  if (is_token(*pointer))
    return load_host_address(builder, symbol_of(*cast<Function>(pointer)), table);
  Value *address = pointer;
  for (Function &token : *builder.GetInsertBlock()->getModule()) {
    if (isa<Constant>(pointer) || !is_token(token)) continue;
    address = builder.CreateSelect(builder.CreateICmpEQ(pointer, &token),
                                   load_host_address(builder, symbol_of(token), table), address);
  }
  return address;
}

}  // namespace hostrpc::pass
