// Exact integer formulas of a call's arguments, in a form in which equal sums compare equal.
#pragma once

#include <memory>

#include "common/contracts/signature.h"

namespace hostrpc::summary {

__extension__ using Integer = __int128;

class Assumptions;

// A constant plus multiples of atoms. One that would be too long, or too large for the runtime to
// evaluate exactly, is unknown, and so is all that is made from it.
class Expression {
 public:
  struct Range {
    Integer least;
    Integer greatest;

    static Range of_type(unsigned bits, bool is_signed);
    bool contains(const Range &other) const {
      return least <= other.least && other.greatest <= greatest;
    }
  };

  Expression(Integer constant = 0);  // NOLINT(google-explicit-constructor)
  static Expression unknown();
  // `term` is a kArgument or a kMember.
  static Expression integer(Term term);
  static Expression address(Term term);

  bool is_known() const { return is_known_; }
  std::optional<Integer> constant() const;
  Integer constant_part() const { return constant_; }
  Range range() const { return range(kDeepestChoice); }
  contracts::Terms terms() const;

  // The same value wherever this one is positive.
  Expression if_positive() const;
  // The same value modulo 2 to the power of `bits`.
  Expression unwrapped(unsigned bits) const;

  friend bool operator==(const Expression &left, const Expression &right);
  friend Expression operator+(const Expression &left, const Expression &right);
  friend Expression operator-(const Expression &left, const Expression &right);
  friend Expression operator*(Integer factor, const Expression &value);
  friend Expression multiply(const Expression &left, const Expression &right,
                             Assumptions &assumptions);
  // As in C, but by 1 in place of 0.
  friend Expression divide(const Expression &left, const Expression &right);
  friend Expression least(const Expression &left, const Expression &right);
  friend Expression greatest(const Expression &left, const Expression &right);
  // Each is 0 or 1.
  friend Expression at_most(const Expression &left, const Expression &right);
  friend Expression equal(const Expression &left, const Expression &right);
  // Converts to an integer type, as in C.
  friend Expression wrap(const Expression &value, unsigned bits, bool is_signed);

 private:
  struct Atom;
  struct Choice;

  struct Addend {
    std::shared_ptr<const Atom> atom;
    Integer factor;
  };

  static constexpr unsigned kDeepestChoice = 2;

  static Expression atom(Term last, std::vector<Expression> operands, Range range);
  static Expression of_atom(const Addend &addend);
  static Expression product(const Addend &left, const Addend &right, Assumptions &assumptions);
  std::optional<Choice> as_choice() const;
  Range range(unsigned depth) const;

  bool is_known_ = true;
  Integer constant_ = 0;
  std::vector<Addend> addends_;  // In the order of their atoms' terms.
};

// What some formulas count on and only the call can check, such as that an index does not wrap.
class Assumptions {
 public:
  // `condition` is 0 or 1.
  void require(const Expression &condition);
  void require_within(const Expression &low, const Expression &high, Expression::Range range);
  // How many do not hold.
  Expression broken() const;

 private:
  std::vector<Expression> conditions_;
};

}  // namespace hostrpc::summary
