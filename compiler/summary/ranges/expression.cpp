#include "compiler/summary/ranges/expression.h"

#include <algorithm>
#include <bit>
#include <tuple>

namespace hostrpc::summary {

using contracts::Terms;

struct Expression::Atom {
  Terms terms;
  Term last;  // The operation, even where `terms` has a shorter form of it.
  std::vector<Expression> operands;
  Range range;
};

// The least or the greatest of two values.
struct Expression::Choice {
  bool is_greatest;
  Expression one;
  Expression other;
};

namespace {

constexpr Integer power(unsigned exponent) { return Integer{1} << exponent; }

// With these limits, no sum reaches the 2^120 at which the runtime's arithmetic saturates.
constexpr Integer kLargestAtom = power(78);
constexpr Integer kLargestFactor = power(36);
constexpr size_t kMostAddends = 32;
constexpr Integer kSaturated = power(120);

constexpr Integer kLargestAssumedProduct = power(66);
constexpr size_t kMostTermsInAtom = 128;

Integer magnitude(Integer value) { return value < 0 ? -value : value; }

Integer times(Integer left, Integer right) {
  if (left == 0 || magnitude(right) <= kSaturated / magnitude(left)) return left * right;
  return (left < 0) == (right < 0) ? kSaturated : -kSaturated;
}

Expression::Range times(const Expression::Range &left, const Expression::Range &right) {
  const auto [low, high] =
      std::minmax({times(left.least, right.least), times(left.least, right.greatest),
                   times(left.greatest, right.least), times(left.greatest, right.greatest)});
  return {low, high};
}

bool precedes(const Terms &left, const Terms &right) {
  const auto key = [](const Term &term) {
    return std::tuple(term.op, term.operand, term.offset, term.bytes, term.is_signed);
  };
  return std::ranges::lexicographical_compare(left, right, {}, key, key);
}

void append(Terms &terms, const Terms &more) {
  terms.insert(terms.end(), more.begin(), more.end());
}

// A term's constant has 32 bits.
Terms natural(Integer value) {
  constexpr Integer kBase = power(31);
  if (value <= UINT32_MAX) return contracts::constant(value);
  Terms terms = natural(value / kBase);
  append(terms, {natural(kBase).front(), {Term::kMultiply}});
  if (value % kBase != 0) append(terms, {natural(value % kBase).front(), {Term::kAdd}});
  return terms;
}

}  // namespace

Expression::Range Expression::Range::of_type(unsigned bits, bool is_signed) {
  return is_signed ? Range{-power(bits - 1), power(bits - 1) - 1} : Range{0, power(bits) - 1};
}

Expression::Expression(Integer constant)
    : is_known_(magnitude(constant) <= kLargestAtom), constant_(is_known_ ? constant : 0) {}

Expression Expression::unknown() { return kSaturated; }

Expression Expression::integer(Term term) {
  term.is_signed = true;
  return atom(term, {}, Range::of_type(8 * term.bytes, true));
}

// Only the distances between addresses are used, and those are no larger than this.
Expression Expression::address(Term term) { return atom(term, {}, {0, power(60)}); }

Expression Expression::atom(Term last, std::vector<Expression> operands, Range range) {
  if (!std::ranges::all_of(operands, &Expression::is_known)) return unknown();
  if (range.least == range.greatest) return range.least;
  Terms terms;
  for (const Expression &operand : operands) {
    const bool is_first = terms.empty();
    append(terms, operand.terms());
    if (!is_first) terms.push_back(last);
  }
  if (last.op == Term::kWrap && terms.size() == 1 && terms[0].bytes >= last.bytes) {
    terms[0].bytes = last.bytes;
    terms[0].is_signed = last.is_signed;
  } else if (operands.size() < 2) {
    terms.push_back(last);
  }
  if (terms.size() > kMostTermsInAtom || !Range{-kLargestAtom, kLargestAtom}.contains(range))
    return unknown();
  return of_atom(
      {std::make_shared<Atom>(Atom{std::move(terms), last, std::move(operands), range}), 1});
}

Expression Expression::of_atom(const Addend &addend) {
  Expression value;
  value.addends_.push_back({addend.atom, 1});
  return value;
}

std::optional<Integer> Expression::constant() const {
  return is_known_ && addends_.empty() ? std::optional(constant_) : std::nullopt;
}

std::optional<Expression::Choice> Expression::as_choice() const {
  for (const Addend &addend : addends_) {
    const Term::Op op = addend.atom->last.op;
    if (op != Term::kLeast && op != Term::kGreatest) continue;
    const Expression rest = *this - addend.factor * of_atom(addend);
    return Choice{(op == Term::kGreatest) == (addend.factor > 0),
                  rest + addend.factor * addend.atom->operands[0],
                  rest + addend.factor * addend.atom->operands[1]};
  }
  return std::nullopt;
}

// Taking a choice's cases apart shows that max(a, b) - a is not negative.
Expression::Range Expression::range(unsigned depth) const {
  if (!is_known_) return {-kSaturated, kSaturated};
  Range sum{constant_, constant_};
  for (const auto &[atom, factor] : addends_) {
    const Range part = times(atom->range, {factor, factor});
    sum = {sum.least + part.least, sum.greatest + part.greatest};
  }
  const std::optional<Choice> choice = depth != 0 ? as_choice() : std::nullopt;
  if (!choice) return sum;
  const Range one = choice->one.range(depth - 1);
  const Range other = choice->other.range(depth - 1);
  const auto choose = [&](Integer a, Integer b) { return (a < b) == choice->is_greatest ? b : a; };
  return {std::max(sum.least, choose(one.least, other.least)),
          std::min(sum.greatest, choose(one.greatest, other.greatest))};
}

Terms Expression::terms() const {
  Terms terms;
  const auto add = [&](const Terms &value, Integer sign) {
    if (terms.empty() && sign < 0) terms = natural(0);
    const bool is_first = terms.empty();
    append(terms, value);
    if (!is_first) terms.push_back({sign < 0 ? Term::kSubtract : Term::kAdd});
  };
  for (const Integer sign : {1, -1}) {
    for (const auto &[atom, factor] : addends_) {
      if (sign * factor < 0) continue;
      Terms value = atom->terms;
      if (sign * factor != 1) {
        append(value, natural(sign * factor));
        value.push_back({Term::kMultiply});
      }
      add(value, sign);
    }
    if (sign * constant_ > 0) add(natural(sign * constant_), sign);
  }
  return terms.empty() ? natural(0) : terms;
}

Expression Expression::if_positive() const {
  const std::optional<Choice> choice = as_choice();
  if (!choice || !choice->is_greatest) return *this;
  if (choice->one.range().greatest <= 0) return choice->other;
  return choice->other.range().greatest <= 0 ? choice->one : *this;
}

Expression Expression::unwrapped(unsigned bits) const {
  Expression value = *this;
  for (const Addend &addend : addends_) {
    if (addend.atom->last.op == Term::kWrap && 8U * addend.atom->last.bytes >= bits)
      value = value + addend.factor * (addend.atom->operands[0] - of_atom(addend));
  }
  return value.is_known() ? value : *this;
}

bool operator==(const Expression &left, const Expression &right) {
  return (left - right).constant() == 0;
}

Expression operator+(const Expression &left, const Expression &right) {
  Expression sum = left.constant_ + right.constant_;
  if (!left.is_known_ || !right.is_known_ || !sum.is_known_) return Expression::unknown();
  sum.addends_ = left.addends_;
  for (const Expression::Addend &addend : right.addends_) {
    auto place = std::ranges::find_if(sum.addends_, [&](const Expression::Addend &other) {
      return !precedes(other.atom->terms, addend.atom->terms);
    });
    if (place == sum.addends_.end() || place->atom->terms != addend.atom->terms)
      place = sum.addends_.insert(place, {addend.atom, 0});
    place->factor += addend.factor;
    if (magnitude(place->factor) > kLargestFactor) return Expression::unknown();
    if (place->factor == 0) sum.addends_.erase(place);
  }
  return sum.addends_.size() <= kMostAddends ? sum : Expression::unknown();
}

Expression operator-(const Expression &left, const Expression &right) { return left + -1 * right; }

Expression operator*(Integer factor, const Expression &value) {
  Expression scaled = times(factor, value.constant_);
  if (!value.is_known_ || !scaled.is_known_) return Expression::unknown();
  if (factor != 0) scaled.addends_ = value.addends_;
  for (Expression::Addend &addend : scaled.addends_) {
    addend.factor = times(factor, addend.factor);
    if (magnitude(addend.factor) > kLargestFactor) return Expression::unknown();
  }
  return scaled;
}

// Its factors are sorted, and none is a product.
Expression Expression::product(const Addend &left, const Addend &right, Assumptions &assumptions) {
  std::vector<Expression> factors;
  for (const Addend *side : {&left, &right}) {
    if (side->atom->last.op == Term::kMultiply)
      factors.insert(factors.end(), side->atom->operands.begin(), side->atom->operands.end());
    else
      factors.push_back(of_atom(*side));
  }
  std::ranges::sort(factors, precedes, &Expression::terms);
  const Range range = times(left.atom->range, right.atom->range);
  if (Range{-kLargestAtom, kLargestAtom}.contains(range))
    return atom({Term::kMultiply}, factors, range);
  const auto within = [&](Integer most) {
    return Range{std::max(range.least, -most), std::min(range.greatest, most)};
  };
  const Expression any = atom({Term::kMultiply}, factors, within(kLargestAtom));
  assumptions.require_within(any, any, within(kLargestAssumedProduct));
  return atom({Term::kMultiply}, factors, within(kLargestAssumedProduct));
}

Expression multiply(const Expression &left, const Expression &right, Assumptions &assumptions) {
  if (!left.is_known_ || !right.is_known_) return Expression::unknown();
  Expression sum = left.constant_ * right + right.constant_ * (left - left.constant_);
  for (const Expression::Addend &one : left.addends_) {
    for (const Expression::Addend &other : right.addends_) {
      if (!sum.is_known_) return sum;
      sum = sum + one.factor * other.factor * Expression::product(one, other, assumptions);
    }
  }
  return sum;
}

Expression divide(const Expression &left, const Expression &right) {
  if (!left.is_known_) return left;
  const Expression::Range range = left.range();
  const std::optional<Integer> divisor = right.constant();
  if (!divisor) {
    // A division by 0 would spoil the whole formula, even if the function never gets to it.
    const Expression safe = right + Expression::atom({Term::kEqual}, {right, 0}, {0, 1});
    const Integer most = std::max(-range.least, range.greatest);
    const bool is_natural = range.least >= 0 && right.range().least >= 0;
    return Expression::atom({Term::kDivide}, {left, safe}, {is_natural ? 0 : -most, most});
  }
  if (*divisor == 0) return left;
  Expression quotient = left;
  quotient.constant_ /= *divisor;
  for (Expression::Addend &addend : quotient.addends_) addend.factor /= *divisor;
  if (*divisor * quotient == left) return quotient;
  const auto [low, high] = std::minmax({range.least / *divisor, range.greatest / *divisor});
  return Expression::atom({Term::kDivide}, {left, right}, {low, high});
}

Expression least(const Expression &left, const Expression &right) {
  if (const auto is_left = at_most(left, right).constant()) return *is_left != 0 ? left : right;
  if (at_most(right, left) == 1) return right;
  const Expression::Range one = left.range();
  const Expression::Range other = right.range();
  return Expression::atom(
      {Term::kLeast}, {left, right},
      {std::min(one.least, other.least), std::min(one.greatest, other.greatest)});
}

Expression greatest(const Expression &left, const Expression &right) {
  if (const auto is_right = at_most(left, right).constant()) return *is_right != 0 ? right : left;
  if (at_most(right, left) == 1) return left;
  const Expression::Range one = left.range();
  const Expression::Range other = right.range();
  return Expression::atom(
      {Term::kGreatest}, {left, right},
      {std::max(one.least, other.least), std::max(one.greatest, other.greatest)});
}

Expression at_most(const Expression &left, const Expression &right) {
  const Expression::Range excess = (left - right).range();
  return Expression::atom({Term::kAtMost}, {left, right},
                          {excess.greatest <= 0 ? 1 : 0, excess.least <= 0 ? 1 : 0});
}

Expression equal(const Expression &left, const Expression &right) {
  return Expression::atom({Term::kEqual}, {left, right},
                          {left == right ? 1 : 0, (left - right).range().contains({0, 0}) ? 1 : 0});
}

Expression wrap(const Expression &value, unsigned bits, bool is_signed) {
  const Expression::Range type = Expression::Range::of_type(bits, is_signed);
  if (!value.is_known_ || type.contains(value.range())) return value;
  if (bits > 64) return Expression::unknown();
  Expression plain = value.unwrapped(bits);
  if (type.contains(plain.range())) return plain;
  if (const std::optional<Integer> constant = plain.constant())
    return ((*constant - type.least) & (power(bits) - 1)) + type.least;
  const auto bytes = static_cast<uint8_t>(std::bit_ceil((bits + 7) / 8));
  if (const Integer scale = power(8 * bytes - bits); scale != 1)
    return divide(wrap(scale * plain, 8 * bytes, is_signed), scale);
  return Expression::atom({Term::kWrap, bytes, is_signed}, {plain}, type);
}

void Assumptions::require(const Expression &condition) {
  if (condition != 1 && std::ranges::find(conditions_, condition) == conditions_.end())
    conditions_.push_back(condition);
}

void Assumptions::require_within(const Expression &low, const Expression &high,
                                 Expression::Range range) {
  require(at_most(range.least, low));
  require(at_most(high, range.greatest));
}

Expression Assumptions::broken() const {
  Expression count;
  for (const Expression &condition : conditions_) count = count + 1 - condition;
  return count;
}

}  // namespace hostrpc::summary
