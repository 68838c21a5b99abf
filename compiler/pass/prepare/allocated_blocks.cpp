// The parameters through which a host function hands its caller a block from malloc.
#include "compiler/pass/ir/building.h"
#include "compiler/pass/ir/formula.h"
#include "compiler/pass/prepare/prepare.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

// Evaluates a count after the call, and brings it into the range of an i64.
Value *emit_count(IRBuilder<> &builder, CallInst &call, const Callee &callee,
                  ArrayRef<Term> terms) {
  Value *count = emit_formula(builder, terms, Arithmetic::kExact, [&](const Term &term) -> Value * {
    if (term.op == Term::kResult) return to_wire(builder, &call);
    Value *argument = call.getArgOperand(callee.first_operand + term.operand);
    if (term.op == Term::kArgument) return to_wire(builder, argument);
    return call_adapter(builder, "load_count", callee_name(call), builder.getInt64Ty(),
                        {argument, builder.getInt64(term.bytes)});
  });
  count = builder.CreateBinaryIntrinsic(Intrinsic::smax, count, builder.getIntN(128, 0));
  count = builder.CreateBinaryIntrinsic(Intrinsic::smin, count, builder.getIntN(128, INT64_MAX));
  return builder.CreateTrunc(count, builder.getInt64Ty());
}

}  // namespace

void move_blocks_to_heap(CallInst &call, const Callee &callee) {
  IRBuilder<> before(&call);
  IRBuilder<> after(call.getNextNode());
  after.SetCurrentDebugLocation(call.getDebugLoc());
  Constant *null = ConstantPointerNull::get(before.getPtrTy());
  // The function now writes to the caller's frame.
  call.setTailCall(false);
  for (const contracts::AllocatedBlock &block : callee.use.allocated_blocks) {
    const unsigned operand = callee.first_operand + block.parameter;
    Value *place = call.getArgOperand(operand);
    Value *temporary = create_local(*call.getFunction(), before.getPtrTy(), "allocated");
    before.CreateStore(null, temporary);
    call.setArgOperand(operand, before.CreateSelect(before.CreateIsNull(place), null,
                                                    to_generic(before, temporary)));
    SmallVector<Value *> arguments{place, after.CreateLoad(after.getPtrTy(), temporary)};
    if (!block.size.empty()) arguments.push_back(emit_count(after, call, callee, block.size));
    call_adapter(after, block.size.empty() ? "store_text" : "store_block", callee_name(call),
                 after.getVoidTy(), arguments);
  }
}

}  // namespace hostrpc::pass
