#include "host-rt/call/formula.h"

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
    case Term::kDivide: return left / right;
    case Term::kEqual: return left == right ? 1 : 0;
    case Term::kUnequal: return left != right ? 1 : 0;
    case Term::kLess: return left < right ? 1 : 0;
    case Term::kAtMost: return left <= right ? 1 : 0;
    case Term::kLeast: return std::min(left, right);
    case Term::kGreatest: return std::max(left, right);
    default: break;
  }
  const bool are_small = std::max(magnitude(left), magnitude(right)) < Integer{1} << 60;
  if (are_small || left == 0 || magnitude(right) <= kHuge / magnitude(left)) return left * right;
  return (left < 0) == (right < 0) ? kHuge : -kHuge;
}

Integer exact_value(std::span<const Term> terms,
                    const std::function<uint64_t(const Term &)> &read) {
  // Not a thread_local one: registering its destructor would take the loader's lock.
  Integer small[16];
  std::vector<Integer> large(terms.size() > std::size(small) ? terms.size() : 0);
  Integer *const stack = large.empty() ? small : large.data();
  size_t depth = 0;
  stack[0] = 0;
  for (const Term &term : terms) {
    if (term.op == Term::kConstant) {
      stack[depth++] = term.operand;
    } else if (term.op <= Term::kResult) {
      stack[depth++] =
          extended(read(term) >> (term.op == Term::kArgument ? 8 * term.offset : 0), term);
    } else if (term.op == Term::kWrap) {
      stack[depth - 1] = extended(static_cast<uint64_t>(stack[depth - 1]), term);
    } else {
      --depth;
      if (term.op == Term::kDivide && stack[depth] == 0) return UINT64_MAX;
      stack[depth - 1] = std::clamp(apply(term.op, stack[depth - 1], stack[depth]), -kHuge, kHuge);
    }
  }
  return stack[0];
}

}  // namespace

uint64_t evaluate(std::span<const Term> terms, const std::function<uint64_t(const Term &)> &read) {
  return static_cast<uint64_t>(std::clamp<Integer>(exact_value(terms, read), 0, UINT64_MAX));
}

uint64_t evaluate(const Image &image, Formula formula,
                  const std::function<uint64_t(const Term &)> &read) {
  return evaluate(terms_of(image, formula), read);
}

int64_t evaluate_signed(const Image &image, Formula formula,
                        const std::function<uint64_t(const Term &)> &read) {
  return static_cast<int64_t>(
      std::clamp<Integer>(exact_value(terms_of(image, formula), read), INT64_MIN, INT64_MAX));
}

}  // namespace hostrpc
