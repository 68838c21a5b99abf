#include "host-rt/formula.h"

#include <algorithm>
#include <vector>

namespace hostrpc {
namespace {

__extension__ using Integer = __int128;

// Far above any size, and far enough below the type's limit for a sum.
constexpr Integer kHuge = Integer{1} << 120;

Integer extended(uint64_t bits, const Term &term) {
  const unsigned spare = 64 - 8 * term.bytes;
  if (term.is_signed) return static_cast<int64_t>(bits << spare) >> spare;
  return bits << spare >> spare;
}

Integer magnitude(Integer value) { return value < 0 ? -value : value; }

Integer apply(Term::Op op, Integer left, Integer right) {
  switch (op) {
    case Term::kAdd: return left + right;
    case Term::kSubtract: return left - right;
    case Term::kDivide: return right != 0 ? left / right : 0;
    case Term::kEqual: return left == right ? 1 : 0;
    case Term::kUnequal: return left != right ? 1 : 0;
    case Term::kLess: return left < right ? 1 : 0;
    case Term::kAtMost: return left <= right ? 1 : 0;
    default: break;
  }
  const bool are_small = std::max(magnitude(left), magnitude(right)) < Integer{1} << 60;
  if (are_small || left == 0 || magnitude(right) <= kHuge / magnitude(left)) return left * right;
  return (left < 0) == (right < 0) ? kHuge : -kHuge;
}

}  // namespace

uint64_t evaluate(std::span<const Term> terms, const std::function<uint64_t(const Term &)> &read) {
  thread_local std::vector<Integer> stack;
  stack.clear();
  for (const Term &term : terms) {
    if (term.op == Term::kConstant) {
      stack.push_back(term.operand);
    } else if (term.op <= Term::kResult) {
      stack.push_back(extended(read(term), term));
    } else {
      const Integer right = stack.back();
      stack.pop_back();
      stack.back() = std::clamp(apply(term.op, stack.back(), right), -kHuge, kHuge);
    }
  }
  return static_cast<uint64_t>(std::clamp<Integer>(stack.back(), 0, UINT64_MAX));
}

}  // namespace hostrpc
