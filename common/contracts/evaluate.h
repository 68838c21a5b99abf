// Works out a formula. The arithmetic is exact rather than C's.
#pragma once

#include <array>

#include "common/contracts/terms.h"

namespace hostrpc::contracts {

__extension__ using Integer = __int128;
using CallOperands = std::array<uint64_t, Term::kMostCallOperands>;

// `read(term)` gives the bits of an argument, a pointee, a member or the result.
// `ask(index, operands)` carries out the Term::kCall or Term::kRefuse there.
template <typename Read, typename Ask>
class Evaluator {
 public:
  Evaluator(std::span<const Term> terms, const Read &read, const Ask &ask)
      : terms_(terms), read_(read), ask_(ask) {}

  // A division by zero gives the largest size, which stands for an unknown one.
  Integer value() {
    // Not a thread_local one: registering its destructor would take the loader's lock.
    Integer small[16];
    std::vector<Integer> large(terms_.size() > std::size(small) ? terms_.size() : 0);
    Integer *const bottom = large.empty() ? small : large.data();
    *bottom = 0;
    Integer *end = bottom;
    for (size_t i = 0; i < terms_.size(); ++i) {
      const Term &term = terms_[i];
      if (term.op == Term::kConstant) {
        *end++ = term.operand;
      } else if (term.op <= Term::kResult) {
        *end++ = extended(read_(term) >> (term.op == Term::kArgument ? 8 * term.offset : 0), term);
      } else if (term.op < Term::kWrap) {
        --end;
        end[-1] = apply(term.op, end[-1], *end);
      } else {
        i = other_step(i, end);
      }
    }
    return *bottom != kUnknown ? *bottom : UINT64_MAX;
  }

 private:
  // Far above any size, and far enough below the type's limit for a sum.
  static constexpr Integer kHuge = Integer{1} << 120;
  // What depends on a quotient by zero. The formula goes on, so that it releases what it has made.
  static constexpr Integer kUnknown = kHuge + 1;

  static Integer extended(uint64_t bits, const Term &term) {
    const unsigned spare = 64 - 8 * term.bytes;
    if (term.is_signed) return static_cast<int64_t>(bits << spare) >> spare;
    return bits << spare >> spare;
  }

  static Integer magnitude(Integer value) { return value < 0 ? -value : value; }

  static Integer apply(Term::Op op, Integer left, Integer right) {
    if (left == kUnknown || right == kUnknown) return kUnknown;
    switch (op) {
      case Term::kAdd: return std::clamp(left + right, -kHuge, kHuge);
      case Term::kSubtract: return std::clamp(left - right, -kHuge, kHuge);
      case Term::kDivide: return right != 0 ? left / right : kUnknown;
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

  // The Term::kElse or Term::kEnd that ends the branch after term `i`.
  size_t end_of_branch(size_t i) const {
    for (unsigned depth = 0;;) {
      const Term::Op op = terms_[++i].op;
      if (depth == 0 && (op == Term::kElse || op == Term::kEnd)) return i;
      if (op == Term::kIf) ++depth;
      if (op == Term::kEnd) --depth;
    }
  }

  // Returns the last term that it has dealt with.
  size_t other_step(size_t i, Integer *&end) {
    const Term &term = terms_[i];
    switch (term.op) {
      case Term::kWrap:
        if (end[-1] != kUnknown) end[-1] = extended(static_cast<uint64_t>(end[-1]), term);
        break;
      case Term::kIf:
        if (end[-1] == kUnknown) return end_of_branch(end_of_branch(i));
        return *--end != 0 ? i : end_of_branch(i);
      case Term::kElse: return end_of_branch(i);
      case Term::kStore: locals_[term.operand] = *--end; break;
      case Term::kLocal: *end++ = locals_[term.operand]; break;
      case Term::kAddress:
        locals_[term.operand] = 0;
        *end++ = reinterpret_cast<uintptr_t>(&locals_[term.operand]);
        break;
      case Term::kDrop: --end; break;
      case Term::kCall:
      case Term::kRefuse:
        end -= term.offset;
        *end = ask(i, {end, term.offset});
        ++end;
        break;
      default: break;
    }
    return i;
  }

  Integer ask(size_t i, std::span<const Integer> values) {
    if (std::ranges::count(values, kUnknown) != 0) return kUnknown;
    CallOperands operands{};
    for (size_t k = 0; k < values.size(); ++k) operands[k] = static_cast<uint64_t>(values[k]);
    return extended(ask_(i, operands), terms_[i]);
  }

  std::span<const Term> terms_;
  const Read &read_;
  const Ask &ask_;
  Integer locals_[Term::kMostLocals];  // Each is set before it is read.
};

// The outcome is clamped, so a failed call's -1 is 0 bytes.
template <typename Read, typename Ask>
uint64_t evaluate(std::span<const Term> terms, const Read &read, const Ask &ask) {
  return static_cast<uint64_t>(
      std::clamp<Integer>(Evaluator(terms, read, ask).value(), 0, UINT64_MAX));
}

}  // namespace hostrpc::contracts
