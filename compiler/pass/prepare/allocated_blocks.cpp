// The parameters through which a host function hands its caller a block from malloc.

#include "compiler/pass/ir/wire_values.h"
#include "compiler/pass/prepare/prepare.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

// Evaluates a count after the call, in integers wide enough for the product of two arguments.
class CountBuilder {
 public:
  CountBuilder(IRBuilder<> &builder, CallInst &call, const Callee &callee)
      : builder_(builder), call_(call), callee_(callee), wide_(builder.getInt128Ty()) {}

  Value *evaluate(const contracts::Terms &terms) {
    SmallVector<Value *> stack;
    for (const Term &term : terms) {
      if (term.op <= Term::kResult) {
        stack.push_back(operand(term));
        continue;
      }
      Value *right = stack.pop_back_val();
      stack.back() = builder_.CreateZExt(apply(term.op, stack.back(), right), wide_);
    }
    Value *count = builder_.CreateBinaryIntrinsic(Intrinsic::smax, stack.back(), number(0));
    count = builder_.CreateBinaryIntrinsic(Intrinsic::smin, count, number(INT64_MAX));
    return builder_.CreateTrunc(count, builder_.getInt64Ty());
  }

 private:
  Value *number(uint64_t value) const { return ConstantInt::get(wide_, value); }

  Value *operand(const Term &term) {
    if (term.op == Term::kConstant) return number(term.operand);
    Value *value = term.op == Term::kResult
                       ? &call_
                       : call_.getArgOperand(callee_.first_operand + term.operand);
    if (term.op == Term::kPointee) {
      value = call_adapter(builder_, "load_count", callee_name(call_), builder_.getInt64Ty(),
                           {value, builder_.getInt64(term.bytes)});
    }
    value = builder_.CreateTrunc(to_wire(builder_, value), builder_.getIntNTy(8 * term.bytes));
    return builder_.CreateIntCast(value, wide_, term.is_signed);
  }

  Value *apply(Term::Op op, Value *left, Value *right) {
    switch (op) {
      case Term::kAdd: return builder_.CreateAdd(left, right);
      case Term::kSubtract: return builder_.CreateSub(left, right);
      case Term::kMultiply: return builder_.CreateMul(left, right);
      case Term::kEqual: return builder_.CreateICmpEQ(left, right);
      case Term::kUnequal: return builder_.CreateICmpNE(left, right);
      case Term::kLess: return builder_.CreateICmpSLT(left, right);
      case Term::kAtMost: return builder_.CreateICmpSLE(left, right);
      default: break;
    }
    Value *is_zero = builder_.CreateIsNull(right);
    Value *quotient = builder_.CreateSDiv(left, builder_.CreateSelect(is_zero, number(1), right));
    return builder_.CreateSelect(is_zero, number(0), quotient);
  }

  IRBuilder<> &builder_;
  CallInst &call_;
  const Callee &callee_;
  Type *wide_;
};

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
    if (!block.size.empty())
      arguments.push_back(CountBuilder(after, call, callee).evaluate(block.size));
    call_adapter(after, block.size.empty() ? "store_text" : "store_block", callee_name(call),
                 after.getVoidTy(), arguments);
  }
}

}  // namespace hostrpc::pass
