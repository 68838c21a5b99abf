// Bounds a function's values by formulas of its arguments. IR wraps and formulas do not, so each
// conversion between the two is proved, wrapped explicitly, or left as an assumption.
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/Dominators.h>

#include "compiler/summary/ranges/expression.h"

namespace hostrpc::summary {

// The integers from anchor + low to anchor + high. Where the code that uses the value does not
// run, they may be any.
struct Interval {
  Expression anchor;
  Expression low = 0;
  Expression high = 0;

  Expression first() const { return anchor + low; }
  Expression last() const { return anchor + high; }
  // Unknown unless there is one integer.
  Expression point() const { return low == high ? first() : Expression::unknown(); }
  bool is_known() const { return first().is_known() && last().is_known(); }
};

// The offsets from `start` up to `end`.
struct Bytes {
  Expression start;
  Expression end;
};

// The values that a call can tell at its start: integers, and the addresses of pointers.
using Leaves = llvm::DenseMap<const llvm::Value *, Expression>;

struct Analyses {
  llvm::DominatorTree &dominators;
  llvm::LoopInfo &loops;
  llvm::ScalarEvolution &evolution;
};

// In each method, `at` is the block that uses the value.
class Bounds {
 public:
  using Block = const llvm::BasicBlock *;

  // Offsets are from `root`, whose value is `address`.
  Bounds(Analyses analyses, const Leaves &leaves, const llvm::Value &root, Expression address,
         Assumptions &assumptions)
      : analyses_(analyses),
        leaves_(leaves),
        root_(root),
        address_(std::move(address)),
        assumptions_(assumptions) {}

  // The bytes that an access may cover while `pointer` is derived from the root, as the values in
  // `derived` are.
  std::optional<std::vector<Bytes>> may_cover(llvm::Value *pointer, llvm::Value *size, Block at,
                                              const llvm::SmallPtrSetImpl<llvm::Value *> &derived);

  // Some integer that has the value's bits at its low end.
  Interval bits_of(const llvm::SCEV *value, Block at);
  Interval integer(const llvm::SCEV *value, Block at, bool is_signed);
  // 0 or 1, if that is the same throughout the call.
  Expression truth(llvm::Value *condition, Block at);
  // How often the loop passes its test in `exiting` without leaving; a negative count is 0.
  Expression passes(const llvm::Loop &loop, llvm::BasicBlock *exiting, Block at, bool is_exact);
  // Takes an offset modulo 2^64, but for a small constant, so that neighbours stay comparable.
  static Expression narrow(const Expression &offset);

  const Analyses &analyses() const { return analyses_; }
  const llvm::Value &root() const { return root_; }
  Assumptions &assumptions() { return assumptions_; }

 private:
  static constexpr uint64_t kMostSteps = 5000;

  bool add_offsets(llvm::Value *pointer, const Interval &more, Block at,
                   const llvm::SmallPtrSetImpl<llvm::Value *> &derived,
                   std::vector<Interval> &offsets);
  Interval of_operation(const llvm::SCEV *value, Block at);
  Interval of_recurrence(const llvm::SCEVAddRecExpr &value, Block at);
  Interval of_instruction(llvm::Value *value, Block at);
  Interval of_division(const llvm::Instruction &division, Block at);
  Interval integer(llvm::Value *value, Block at, bool is_signed);
  Interval product(const Interval &left, const Interval &right);
  Interval quotient(const Interval &left, const Expression &right);

  // trip_counts.cpp
  Expression most_turns(const llvm::Loop &loop, Block at);
  Expression passes_by_comparison(const llvm::Loop &loop, llvm::BasicBlock *exiting, Block at,
                                  bool is_exact);

  bool spend() { return ++steps_ <= kMostSteps; }

  Analyses analyses_;
  const Leaves &leaves_;
  const llvm::Value &root_;
  Expression address_;
  Assumptions &assumptions_;
  llvm::DenseMap<std::pair<const llvm::Loop *, Block>, Expression> turns_;
  llvm::SmallPtrSet<const llvm::Value *, 8> entered_;  // The choices that are being bounded.
  uint64_t steps_ = 0;
};

}  // namespace hostrpc::summary
