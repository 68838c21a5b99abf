// How often loops turn. ScalarEvolution counts only what it can prove, whereas a formula may also
// assume what the call checks, such as that a stride is positive.
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/Instructions.h>

#include "compiler/summary/ranges/bounds.h"

namespace hostrpc::summary {

using namespace llvm;

namespace {

// A loop goes on while `counter predicate limit` holds.
struct Test {
  const SCEVAddRecExpr *counter;
  CmpInst::Predicate predicate;
  const SCEV *limit;
};

std::optional<Test> test_of(const Loop &loop, BasicBlock &exiting, ScalarEvolution &evolution) {
  const auto *branch = dyn_cast<BranchInst>(exiting.getTerminator());
  const auto *compare = branch != nullptr && branch->isConditional()
                            ? dyn_cast<ICmpInst>(branch->getCondition())
                            : nullptr;
  if (compare == nullptr) return std::nullopt;
  CmpInst::Predicate predicate = loop.contains(branch->getSuccessor(0))
                                     ? compare->getPredicate()
                                     : compare->getInversePredicate();
  const SCEV *left = evolution.getSCEV(compare->getOperand(0));
  const SCEV *right = evolution.getSCEV(compare->getOperand(1));
  if (evolution.isLoopInvariant(left, &loop)) {
    std::swap(left, right);
    predicate = CmpInst::getSwappedPredicate(predicate);
  }
  const auto *counter = dyn_cast<SCEVAddRecExpr>(left);
  if (counter == nullptr || counter->getLoop() != &loop || !counter->isAffine() ||
      !evolution.isLoopInvariant(right, &loop))
    return std::nullopt;
  return Test{counter, predicate, right};
}

}  // namespace

// The most turns of the loop that can have begun when `at` runs, which is then at least 1. An exit
// that cannot be counted only makes them fewer.
Expression Bounds::most_turns(const Loop &loop, Block at) {
  if (const auto known = turns_.find({&loop, at}); known != turns_.end()) return known->second;
  SmallVector<BasicBlock *> exits;
  loop.getExitingBlocks(exits);
  Expression most = Expression::unknown();
  for (BasicBlock *exiting : exits) {
    const Expression passed = passes(loop, exiting, at, false);
    const bool has_passed =
        loop.contains(at) && analyses_.dominators.properlyDominates(exiting, at);
    const Expression turns = has_passed ? passed.if_positive() : greatest(passed, 0) + 1;
    if (turns.is_known()) most = most.is_known() ? least(most, turns) : turns;
  }
  return turns_[{&loop, at}] = most;
}

Expression Bounds::passes(const Loop &loop, BasicBlock *exiting, Block at, bool is_exact) {
  if (loop.getLoopLatch() == nullptr ||
      !analyses_.dominators.dominates(exiting, loop.getLoopLatch()))
    return Expression::unknown();
  const std::tuple before(assumptions_, turns_);
  Expression compared = passes_by_comparison(loop, exiting, at, is_exact);
  if (compared.is_known()) return compared;
  std::tie(assumptions_, turns_) = before;
  const Interval count = integer(
      analyses_.evolution.getExitCount(
          &loop, exiting, is_exact ? ScalarEvolution::Exact : ScalarEvolution::SymbolicMaximum),
      at, false);
  return is_exact ? count.point() : count.last();
}

Expression Bounds::passes_by_comparison(const Loop &loop, BasicBlock *exiting, Block at,
                                        bool is_exact) {
  const std::optional<Test> test = test_of(loop, *exiting, analyses_.evolution);
  if (!test) return Expression::unknown();
  const auto [counter, predicate, limit] = *test;
  const Expression step = integer(counter->getOperand(1), at, true).point();
  if (predicate == CmpInst::ICMP_NE && counter->getType()->isPointerTy()) {
    const Expression way = bits_of(limit, at).point() - bits_of(counter->getStart(), at).point();
    const Expression steps = divide(way, step);
    assumptions_.require(equal(multiply(steps, step, assumptions_), way));
    return wrap(steps, 64, false);
  }
  if (ICmpInst::isEquality(predicate)) return Expression::unknown();

  const bool is_signed = CmpInst::isSigned(predicate);
  const bool rises = ICmpInst::isLT(predicate) || ICmpInst::isLE(predicate);
  const Expression stride = rises ? step : 0 - step;
  const Interval start = integer(counter->getStart(), at, is_signed);
  const Interval end = integer(limit, at, is_signed);
  if (at_most(1, stride) == 0 || (is_exact && !(start.point() + end.point()).is_known()))
    return Expression::unknown();
  assumptions_.require(at_most(1, stride));
  // The furthest that the counter can get, as it fails the test.
  const Expression beyond = CmpInst::isStrictPredicate(predicate) ? stride - 1 : stride;
  const Expression furthest = rises ? end.last() + beyond : end.first() - beyond;
  if (!(is_signed ? counter->hasNoSignedWrap() : rises && counter->hasNoUnsignedWrap())) {
    const Expression::Range type = Expression::Range::of_type(
        analyses_.evolution.getTypeSizeInBits(counter->getType()), is_signed);
    assumptions_.require(rises ? at_most(furthest, type.greatest) : at_most(type.least, furthest));
  }
  return divide(rises ? furthest - start.first() : start.last() - furthest, stride);
}

}  // namespace hostrpc::summary
