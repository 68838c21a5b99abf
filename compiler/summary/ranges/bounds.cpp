#include "compiler/summary/ranges/bounds.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/PatternMatch.h>

namespace hostrpc::summary {

using namespace llvm;

namespace {

// Where the root is taken to be. Only distances matter, and none wraps from here.
constexpr Integer kRootAddress = Integer{1} << 62;
// An index of which only its type or its mask is known is bounded if it has at most so many values.
constexpr uint64_t kMostGuessedValues = 1 << 16;
constexpr Integer kLargestSmallOffset = Integer{1} << 40;

Interval unbounded() { return {Expression::unknown()}; }

Interval between(const Expression &first, const Expression &last) {
  return first == last ? Interval{first} : Interval{0, first, last};
}

Interval operator+(const Interval &left, const Interval &right) {
  return {left.anchor + right.anchor, left.low + right.low, left.high + right.high};
}

Interval hull(const Interval &left, const Interval &right) {
  return between(least(left.first(), right.first()), greatest(left.last(), right.last()));
}

// Each value that a phi or a select may yield, with the block that uses it.
SmallVector<std::pair<Value *, Bounds::Block>> choices_of(Value *value, Bounds::Block at) {
  if (auto *select = dyn_cast<SelectInst>(value))
    return {{select->getTrueValue(), at}, {select->getFalseValue(), at}};
  SmallVector<std::pair<Value *, Bounds::Block>> choices;
  if (auto *phi = dyn_cast<PHINode>(value)) {
    for (const Use &use : phi->incoming_values())
      choices.emplace_back(use.get(), phi->getIncomingBlock(use));
  }
  return choices;
}

}  // namespace

Expression Bounds::narrow(const Expression &offset) {
  const Integer part = offset.constant_part();
  const Integer small = -kLargestSmallOffset < part && part < kLargestSmallOffset ? part : 0;
  return wrap(offset - small, 64, true) + small;
}

std::optional<std::vector<Bytes>> Bounds::may_cover(Value *pointer, Value *size, Block at,
                                                    const SmallPtrSetImpl<Value *> &derived) {
  std::vector<Interval> offsets;
  if (!add_offsets(pointer, {0}, at, derived, offsets)) return std::nullopt;
  const Expression most = integer(size, at, false).last();
  std::vector<Bytes> covered;
  for (const Interval &offset : offsets) {
    const Expression anchor = narrow(offset.anchor);
    covered.push_back({anchor + offset.low, anchor + offset.high + most});
    if (!covered.back().start.is_known() || !covered.back().end.is_known()) return std::nullopt;
  }
  return covered;
}

bool Bounds::add_offsets(Value *pointer, const Interval &more, Block at,
                         const SmallPtrSetImpl<Value *> &derived, std::vector<Interval> &offsets) {
  if (!derived.contains(pointer)) return true;
  ScalarEvolution &evolution = analyses_.evolution;
  const SCEV *address = evolution.getSCEV(pointer);
  const auto *base = dyn_cast<SCEVUnknown>(evolution.getPointerBase(address));
  if (base == nullptr || !spend()) return false;
  const Interval offset = more + bits_of(evolution.removePointerBase(address), at);
  if (base->getValue() == &root_) {
    offsets.push_back(offset);
    return true;
  }
  const auto choices = choices_of(base->getValue(), at);
  if (choices.empty() || !entered_.insert(base->getValue()).second) return false;
  const scope_exit leave([&] { entered_.erase(base->getValue()); });
  return all_of(choices, [&](const auto &choice) {
    return add_offsets(choice.first, offset, choice.second, derived, offsets);
  });
}

Interval Bounds::bits_of(const SCEV *value, Block at) {
  if (isa<SCEVCouldNotCompute>(value) || !spend() ||
      analyses_.evolution.getTypeSizeInBits(value->getType()) > 64)
    return unbounded();
  Interval found = of_operation(value, at);
  if (found.is_known()) return found;
  const ConstantRange range = analyses_.evolution.getSignedRange(value);
  if (range.isEmptySet() || (range.getSignedMax() - range.getSignedMin()).uge(kMostGuessedValues))
    return unbounded();
  return between(range.getSignedMin().getSExtValue(), range.getSignedMax().getSExtValue());
}

Interval Bounds::integer(const SCEV *value, Block at, bool is_signed) {
  Interval bits = bits_of(value, at);
  if (!bits.is_known()) return unbounded();
  const unsigned width = analyses_.evolution.getTypeSizeInBits(value->getType());
  if (bits.low == bits.high) return {wrap(bits.first(), width, is_signed)};
  const Expression::Range type = Expression::Range::of_type(width, is_signed);
  if (type.contains({bits.first().range().least, bits.last().range().greatest})) return bits;
  if (type.greatest - type.least < kMostGuessedValues) return between(type.least, type.greatest);
  Interval placed{wrap(bits.anchor, width, is_signed), bits.low, bits.high};
  if (at_most(type.least, placed.first()) == 0 || at_most(placed.last(), type.greatest) == 0)
    return unbounded();
  assumptions_.require_within(placed.first(), placed.last(), type);
  return placed;
}

Interval Bounds::integer(Value *value, Block at, bool is_signed) {
  return integer(analyses_.evolution.getSCEV(value), at, is_signed);
}

Interval Bounds::of_operation(const SCEV *value, Block at) {
  const ArrayRef<const SCEV *> operands = value->operands();
  const auto fold = [&](auto operand_of, auto combine) {
    Interval result = operand_of(operands.front());
    for (const SCEV *operand : operands.drop_front()) result = combine(result, operand_of(operand));
    return result;
  };
  const auto bits = [&](const SCEV *operand) { return bits_of(operand, at); };
  const auto extreme = [&](bool is_signed, bool is_greatest) {
    const auto choose = [&](const Expression &one, const Expression &other) {
      return is_greatest ? greatest(one, other) : least(one, other);
    };
    return fold([&](const SCEV *operand) { return integer(operand, at, is_signed); },
                [&](const Interval &one, const Interval &other) {
                  return between(choose(one.first(), other.first()),
                                 choose(one.last(), other.last()));
                });
  };
  switch (value->getSCEVType()) {
    case scConstant: return {cast<SCEVConstant>(value)->getAPInt().getSExtValue()};
    case scTruncate:
    case scPtrToInt: return bits(operands[0]);
    case scZeroExtend: return integer(operands[0], at, false);
    case scSignExtend: return integer(operands[0], at, true);
    case scAddExpr:
      return fold(bits, [](const Interval &one, const Interval &other) { return one + other; });
    case scMulExpr:
      return fold(bits,
                  [&](const Interval &one, const Interval &other) { return product(one, other); });
    case scUDivExpr:
      return quotient(integer(operands[0], at, false), integer(operands[1], at, false).point());
    case scAddRecExpr: return of_recurrence(*cast<SCEVAddRecExpr>(value), at);
    case scSMaxExpr: return extreme(true, true);
    case scUMaxExpr: return extreme(false, true);
    case scSMinExpr: return extreme(true, false);
    case scUMinExpr:
    case scSequentialUMinExpr: return extreme(false, false);
    case scUnknown: return of_instruction(cast<SCEVUnknown>(value)->getValue(), at);
    default: return unbounded();
  }
}

Interval Bounds::of_recurrence(const SCEVAddRecExpr &value, Block at) {
  if (!value.isAffine()) return unbounded();
  const Interval step = integer(value.getOperand(1), at, true);
  const Interval way = product(step, {0, 0, most_turns(*value.getLoop(), at) - 1});
  // Such steps could go round the whole address space, and arrive before the first element.
  if (!Expression::Range{-kLargestSmallOffset, kLargestSmallOffset}.contains(
          {step.first().range().least, step.last().range().greatest}) &&
      way.is_known())
    assumptions_.require(at_most(way.high - way.low, kRootAddress));
  return bits_of(value.getStart(), at) + way;
}

// What ScalarEvolution does not look into.
Interval Bounds::of_instruction(Value *value, Block at) {
  if (value == &root_) return {kRootAddress};
  if (const auto leaf = leaves_.find(value); leaf != leaves_.end())
    return {value->getType()->isPointerTy() ? leaf->second - address_ + kRootAddress
                                            : leaf->second};
  auto *instruction = dyn_cast<Instruction>(value);
  if (instruction == nullptr || value->getType()->isPointerTy() || !entered_.insert(value).second)
    return unbounded();
  const scope_exit leave([&] { entered_.erase(value); });
  if (isa<ICmpInst>(value)) return {truth(value, at)};
  if (isa<BinaryOperator>(value)) return of_division(*instruction, at);
  std::optional<Interval> any;
  SmallVector<Expression> points;
  for (const auto &[choice, block] : choices_of(value, at)) {
    const Interval chosen = integer(choice, block, true);
    any = any ? hull(*any, chosen) : chosen;
    points.push_back(chosen.point());
  }
  if (auto *select = dyn_cast<SelectInst>(value)) {
    const Expression chosen = points[1] + multiply(truth(select->getCondition(), at),
                                                   points[0] - points[1], assumptions_);
    if (chosen.is_known()) return {chosen};
  }
  return any.value_or(unbounded());
}

Interval Bounds::of_division(const Instruction &division, Block at) {
  const unsigned opcode = division.getOpcode();
  if (!is_contained({Instruction::SDiv, Instruction::SRem, Instruction::AShr}, opcode))
    return unbounded();
  const Interval left = integer(division.getOperand(0), at, true);
  const Expression right = integer(division.getOperand(1), at, true).point();
  if (opcode == Instruction::SDiv) return quotient(left, right);
  if (opcode == Instruction::SRem) {
    const Expression rest =
        left.point() - multiply(divide(left.point(), right), right, assumptions_);
    const Expression most = greatest(right, 0 - right) - 1;
    return rest.is_known() ? Interval{rest} : between(0 - most, most);
  }
  // A shift rounds down, so it is a division once the number has been made positive.
  const Integer shift = right.constant().value_or(-1);
  if (shift < 0 || shift > 63) return unbounded();
  constexpr Integer kBias = Integer{1} << 63;
  return quotient(left + Interval{kBias}, Integer{1} << shift) + Interval{-(kBias >> shift)};
}

Interval Bounds::product(const Interval &left, const Interval &right) {
  if (!left.is_known() || !right.is_known()) return unbounded();
  const auto times = [&](const Expression &one, const Expression &other) {
    return multiply(one, other, assumptions_);
  };
  const auto scaled = [&](const Expression &factor, const Interval &value) -> Interval {
    const Expression anchor = times(factor, value.anchor);
    const Expression low = times(factor, value.low);
    const Expression high = times(factor, value.high);
    if (factor.range().least >= 0) return {anchor, low, high};
    if (factor.range().greatest <= 0) return {anchor, high, low};
    return {anchor, least(low, high), greatest(low, high)};
  };
  if (left.low == left.high) return scaled(left.first(), right);
  if (right.low == right.high) return scaled(right.first(), left);
  return hull(scaled(left.first(), right), scaled(left.last(), right));
}

Interval Bounds::quotient(const Interval &left, const Expression &right) {
  const Expression first = divide(left.first(), right);
  const Expression last = divide(left.last(), right);
  return right.range().least >= 0 ? between(first, last)
                                  : between(least(first, last), greatest(first, last));
}

Expression Bounds::truth(Value *condition, Block at) {
  using namespace PatternMatch;
  if (!spend()) return Expression::unknown();
  Value *left = nullptr;
  Value *right = nullptr;
  if (match(condition, m_LogicalAnd(m_Value(left), m_Value(right))))
    return least(truth(left, at), truth(right, at));
  if (match(condition, m_LogicalOr(m_Value(left), m_Value(right))))
    return greatest(truth(left, at), truth(right, at));
  CmpPredicate predicate;
  if (!match(condition, m_ICmp(predicate, m_Value(left), m_Value(right))))
    return integer(condition, at, false).point();
  // Copies keep whether pointers are equal or null, but not the order of their objects.
  const auto operand = [&](Value *value) {
    if (!value->getType()->isPointerTy())
      return integer(value, at, !ICmpInst::isUnsigned(predicate)).point();
    if (!ICmpInst::isEquality(predicate)) return Expression::unknown();
    if (isa<ConstantPointerNull>(value)) return Expression(0);
    return value == &root_ ? address_ : leaves_.lookup_or(value, Expression::unknown());
  };
  const Expression one = operand(left);
  const Expression other = operand(right);
  switch (ICmpInst::getUnsignedPredicate(predicate)) {
    case CmpInst::ICMP_EQ: return equal(one, other);
    case CmpInst::ICMP_NE: return 1 - equal(one, other);
    case CmpInst::ICMP_ULE: return at_most(one, other);
    case CmpInst::ICMP_ULT: return at_most(one + 1, other);
    case CmpInst::ICMP_UGE: return at_most(other, one);
    default: return at_most(other + 1, one);
  }
}

}  // namespace hostrpc::summary
