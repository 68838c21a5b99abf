#include "compiler/pass/ir/formula.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

Value *emit_quotient(IRBuilder<> &builder, Value *left, Value *right, Arithmetic arithmetic) {
  Value *one = ConstantInt::get(left->getType(), 1);
  if (arithmetic == Arithmetic::kWrapping) {
    Value *quotient =
        builder.CreateUDiv(left, builder.CreateBinaryIntrinsic(Intrinsic::umax, right, one));
    Value *is_unknown = builder.CreateOr(builder.CreateIsNeg(builder.CreateOr(left, right)),
                                         builder.CreateIsNull(right));
    return builder.CreateSelect(is_unknown, builder.getInt64(UINT32_MAX), quotient);
  }
  Value *is_zero = builder.CreateIsNull(right);
  Value *quotient = builder.CreateSDiv(left, builder.CreateSelect(is_zero, one, right));
  return builder.CreateSelect(is_zero, Constant::getNullValue(left->getType()), quotient);
}

Value *apply(IRBuilder<> &builder, Term::Op op, Value *left, Value *right, Arithmetic arithmetic) {
  switch (op) {
    case Term::kAdd: return builder.CreateAdd(left, right);
    case Term::kSubtract: return builder.CreateSub(left, right);
    case Term::kMultiply: return builder.CreateMul(left, right);
    case Term::kEqual: return builder.CreateICmpEQ(left, right);
    case Term::kUnequal: return builder.CreateICmpNE(left, right);
    case Term::kLess: return builder.CreateICmpSLT(left, right);
    case Term::kAtMost: return builder.CreateICmpSLE(left, right);
    case Term::kLeast: return builder.CreateBinaryIntrinsic(Intrinsic::smin, left, right);
    case Term::kGreatest: return builder.CreateBinaryIntrinsic(Intrinsic::smax, left, right);
    default: return emit_quotient(builder, left, right, arithmetic);
  }
}

}  // namespace

Value *emit_formula(IRBuilder<> &builder, ArrayRef<Term> terms, Arithmetic arithmetic,
                    function_ref<Value *(const Term &)> word_of) {
  Type *type = builder.getIntNTy(arithmetic == Arithmetic::kExact ? 128 : 64);
  SmallVector<Value *> stack;
  for (const Term &term : terms) {
    if (term.op == Term::kConstant) {
      stack.push_back(ConstantInt::get(type, term.operand));
    } else if (term.op <= Term::kResult || term.op == Term::kWrap) {
      Value *word = term.op == Term::kWrap ? stack.pop_back_val() : word_of(term);
      if (term.op == Term::kArgument && term.offset != 0)
        word = builder.CreateLShr(word, uint64_t{8} * term.offset);
      Value *bits = builder.CreateTrunc(word, builder.getIntNTy(8 * term.bytes));
      stack.push_back(builder.CreateIntCast(bits, type, term.is_signed));
    } else {
      Value *right = stack.pop_back_val();
      stack.back() =
          builder.CreateZExt(apply(builder, term.op, stack.back(), right, arithmetic), type);
    }
  }
  return stack.back();
}

bool device_can_evaluate(ArrayRef<Term> terms) {
  return none_of(terms, [](const Term &term) {
    return term.op == Term::kPointee || term.op == Term::kMember || term.op == Term::kResult ||
           (term.op >= Term::kEqual && term.op <= Term::kAtMost);
  });
}

std::string formula_text(ArrayRef<Term> terms, function_ref<std::string(const Term &)> name_of) {
  constexpr const char *kSigns[] = {" + ", " - ", " * ", " / ", " == ", " != ", " < ", " <= "};
  std::vector<std::string> stack;
  for (const Term &term : terms) {
    if (term.op <= Term::kResult) {
      stack.push_back(term.op == Term::kConstant ? std::to_string(term.operand) : name_of(term));
      continue;
    }
    if (term.op == Term::kWrap) continue;
    const std::string right = std::move(stack.back());
    stack.pop_back();
    std::string &left = stack.back();
    if (term.op == Term::kMultiply && (left == "1" || right == "1")) {
      left = left == "1" ? right : left;
    } else if (term.op == Term::kLeast || term.op == Term::kGreatest) {
      left.insert(0, term.op == Term::kLeast ? "min(" : "max(").append(", " + right + ")");
    } else {
      left.insert(0, "(").append(kSigns[term.op - Term::kAdd]).append(right).append(")");
    }
  }
  return stack.back();
}

}  // namespace hostrpc::pass
