#include "compiler/pass/ir/formula.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>

#include <map>

#include "common/contracts/terms.h"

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

constexpr size_t kMostText = 400;

// For the terms after Term::kWrap. A local is shown as its value, and a statement not at all.
void spell_step(ArrayRef<Term> terms, size_t index, std::vector<std::string> &stack,
                std::map<uint32_t, std::string> &locals) {
  const Term &term = terms[index];
  const auto pop = [&] {
    std::string top = std::move(stack.back());
    stack.pop_back();
    return top;
  };
  switch (term.op) {
    case Term::kEnd: {
      const std::string second = pop();
      const std::string first = pop();
      stack.back().insert(0, "(").append(" ? " + first + " : " + second + ")");
      break;
    }
    case Term::kStore: locals[term.operand] = pop(); break;
    case Term::kLocal: stack.push_back(locals[term.operand]); break;
    case Term::kAddress:
      locals[term.operand] = "output " + std::to_string(term.operand + 1);
      stack.push_back("&" + locals[term.operand]);
      break;
    case Term::kDrop: pop(); break;
    case Term::kCall: {
      const std::string name = demangle(contracts::text_of({terms.data(), terms.size()}, index));
      const std::string operands = join(ArrayRef(stack).take_back(term.offset), ", ");
      stack.resize(stack.size() - term.offset);
      stack.push_back(name.substr(0, name.find_first_of("(.")) + "(" + operands + ")");
      break;
    }
    case Term::kRefuse: stack.emplace_back("refused"); break;
    default: break;
  }
  // A local's text stands for each use of it, which could double with every step.
  if (!stack.empty() && stack.back().size() > kMostText) stack.back() = "...";
}

}  // namespace

Value *emit_formula(IRBuilder<> &builder, ArrayRef<Term> terms, Arithmetic arithmetic,
                    function_ref<Value *(const Term &)> word_of) {
  Type *type = builder.getIntNTy(arithmetic == Arithmetic::kExact ? 128 : 64);
  SmallVector<Value *> stack;
  std::array<Value *, Term::kMostLocals> locals{};
  for (const Term &term : terms) {
    if (term.op == Term::kConstant) {
      stack.push_back(ConstantInt::get(type, term.operand));
    } else if (term.op <= Term::kResult || term.op == Term::kWrap) {
      Value *word = term.op == Term::kWrap ? stack.pop_back_val() : word_of(term);
      if (term.op == Term::kArgument && term.offset != 0)
        word = builder.CreateLShr(word, uint64_t{8} * term.offset);
      Value *bits = builder.CreateTrunc(word, builder.getIntNTy(8 * term.bytes));
      stack.push_back(builder.CreateIntCast(bits, type, term.is_signed));
    } else if (term.op < Term::kWrap) {
      Value *right = stack.pop_back_val();
      stack.back() =
          builder.CreateZExt(apply(builder, term.op, stack.back(), right, arithmetic), type);
    } else if (term.op == Term::kEnd) {
      Value *second = stack.pop_back_val();
      Value *first = stack.pop_back_val();
      stack.back() = builder.CreateSelect(builder.CreateIsNotNull(stack.back()), first, second);
    } else if (term.op == Term::kStore) {
      locals[term.operand] = stack.pop_back_val();
    } else if (term.op == Term::kLocal) {
      stack.push_back(locals[term.operand]);
    } else if (term.op == Term::kDrop) {
      stack.pop_back();
    }
  }
  return stack.back();
}

bool device_can_evaluate(ArrayRef<Term> terms) {
  return none_of(terms, [](const Term &term) {
    return term.op == Term::kPointee || term.op == Term::kMember || term.op == Term::kResult ||
           (term.op >= Term::kEqual && term.op <= Term::kAtMost) || term.op > Term::kWrap;
  });
}

std::string formula_text(ArrayRef<Term> terms, function_ref<std::string(const Term &)> name_of) {
  constexpr const char *kSigns[] = {" + ", " - ", " * ", " / ", " == ", " != ", " < ", " <= "};
  std::vector<std::string> stack;
  std::map<uint32_t, std::string> locals;
  for (const auto [index, term] : enumerate(terms)) {
    if (term.op > Term::kWrap) {
      spell_step(terms, index, stack, locals);
      continue;
    }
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
