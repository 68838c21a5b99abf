#include "compiler/summary/ranges/sure_writes.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Instructions.h>

namespace hostrpc::summary {

using namespace llvm;

namespace {

struct Repetition {
  Expression step;   // Modulo 2^64.
  Expression count;  // None if it is negative.

  bool operator==(const Repetition &) const = default;
};

// If `condition` is 1, a run of bytes is written for each combination of the loops' turns.
struct Pattern {
  Expression start;
  Expression size;
  std::vector<Repetition> loops = {};
  Expression condition = 1;
  std::vector<Write> writes = {};
};

bool can_return(const BasicBlock *from, const BasicBlock *avoided = nullptr) {
  df_iterator_default_set<const BasicBlock *> seen;
  seen.insert(avoided);
  return any_of(depth_first_ext(from, seen),
                [](const BasicBlock *block) { return isa<ReturnInst>(block->getTerminator()); });
}

// How often `block` runs each time that the loop does, in a call that returns.
Expression count_runs(const Loop &loop, const BasicBlock *block, Bounds &bounds) {
  SmallVector<Loop::Edge> exits;
  loop.getExitEdges(exits);
  erase_if(exits, [](const Loop::Edge &exit) { return !can_return(exit.second); });
  const DominatorTree &dominators = bounds.analyses().dominators;
  if (exits.size() != 1 || bounds.analyses().loops.getLoopFor(exits[0].first) != &loop ||
      loop.getLoopLatch() == nullptr || !dominators.dominates(block, loop.getLoopLatch()))
    return Expression::unknown();
  const Expression passed = bounds.passes(loop, exits[0].first, block, true);
  return dominators.properlyDominates(exits[0].first, block) ? passed.if_positive()
                                                             : greatest(passed, 0) + 1;
}

// Whether a call that returns has entered `block`, which is in no loop but the one that it heads.
Expression condition_of(BasicBlock *block, Bounds &bounds) {
  const DominatorTree &dominators = bounds.analyses().dominators;
  const DomTreeNode *node = dominators.getNode(block);
  while (node != nullptr && !can_return(node->getBlock(), block)) node = node->getIDom();
  if (node == nullptr) return 1;
  BasicBlock *decider = node->getBlock();
  const auto *branch = dyn_cast<BranchInst>(decider->getTerminator());
  if (branch == nullptr || !branch->isConditional() ||
      bounds.analyses().loops.getLoopFor(decider) != nullptr)
    return Expression::unknown();
  for (const unsigned side : {0, 1}) {
    const BasicBlock *next = branch->getSuccessor(side);
    if (!dominators.dominates(BasicBlockEdge(decider, next), block) || can_return(next, block))
      continue;
    const Expression truth = bounds.truth(branch->getCondition(), decider);
    return least(side == 0 ? truth : 1 - truth, condition_of(decider, bounds));
  }
  return Expression::unknown();
}

std::optional<Pattern> pattern_of(const Write &write, Bounds &bounds) {
  ScalarEvolution &evolution = bounds.analyses().evolution;
  const SCEV *address = evolution.getSCEV(write.pointer);
  const auto *base = dyn_cast<SCEVUnknown>(evolution.getPointerBase(address));
  if (base == nullptr || base->getValue() != &bounds.root()) return std::nullopt;
  const SCEV *offset = evolution.removePointerBase(address);
  Pattern pattern{0, bounds.integer(evolution.getSCEV(write.size), write.block, false).point()};
  BasicBlock *block = write.block;
  for (const Loop *loop = bounds.analyses().loops.getLoopFor(block); loop != nullptr;
       loop = loop->getParentLoop()) {
    Repetition repetition{0, count_runs(*loop, block, bounds)};
    const auto *recurrence = dyn_cast<SCEVAddRecExpr>(offset);
    if (recurrence != nullptr && recurrence->getLoop() == loop && recurrence->isAffine()) {
      repetition.step =
          bounds.bits_of(recurrence->getOperand(1), write.block).point().unwrapped(64);
      offset = recurrence->getStart();
    }
    if (!repetition.step.is_known() || !repetition.count.is_known()) return std::nullopt;
    pattern.loops.push_back(repetition);
    block = loop->getHeader();
  }
  pattern.start = bounds.bits_of(offset, write.block).point();
  pattern.condition = condition_of(block, bounds);
  pattern.writes = {write};
  if (!(pattern.start + pattern.size + pattern.condition).is_known()) return std::nullopt;
  return pattern;
}

// The members of a struct are written one by one.
bool join(Pattern &first, const Pattern &second) {
  const std::optional<Integer> distance = (second.start - first.start).constant();
  if (!distance || *distance < 0 || at_most(*distance, first.size) != 1 ||
      first.loops != second.loops || first.condition != second.condition)
    return false;
  first.size = greatest(first.size, second.size + *distance);
  append_range(first.writes, second.writes);
  return true;
}

// Nothing if the runs leave gaps.
std::optional<Bytes> without_gaps(Pattern pattern, Assumptions &assumptions) {
  const auto times = [&](const Expression &left, const Expression &right) {
    return multiply(left, right, assumptions);
  };
  Expression size_bits = pattern.size.unwrapped(64);
  // The size itself is negative if only the last count is.
  Expression condition = pattern.condition;
  while (!pattern.loops.empty()) {
    const auto next = find_if(pattern.loops, [&](const Repetition &loop) {
      return loop.step == 0 || loop.step == size_bits || loop.step == 0 - size_bits;
    });
    if (next == pattern.loops.end()) return std::nullopt;
    const auto [step, count] = *next;
    pattern.loops.erase(next);
    if (step == 0 || !pattern.loops.empty()) condition = least(condition, at_most(1, count));
    if (step == 0) continue;
    if (step != size_bits)
      pattern.start = pattern.start + pattern.size - times(pattern.size, count);
    pattern.size = times(pattern.size, count);
    size_bits = times(size_bits, count.unwrapped(64));
  }
  const Expression start = Bounds::narrow(pattern.start);
  const Expression end = start + times(pattern.size, condition);
  return end.is_known() ? std::optional(Bytes{start, end}) : std::nullopt;
}

}  // namespace

SureWrites find_sure_writes(ArrayRef<Write> writes, Bounds &bounds) {
  SureWrites found;
  std::vector<Pattern> patterns;
  for (const Write &write : writes) {
    if (const std::optional<Pattern> pattern = pattern_of(write, bounds))
      patterns.push_back(*pattern);
    else
      found.others.push_back(write);
  }
  llvm::sort(patterns, [](const Pattern &one, const Pattern &other) {
    return one.start.constant_part() < other.start.constant_part();
  });
  std::vector<Pattern> joined;
  for (const Pattern &pattern : patterns) {
    if (none_of(joined, [&](Pattern &earlier) { return join(earlier, pattern); }))
      joined.push_back(pattern);
  }
  for (const Pattern &pattern : joined) {
    if (const std::optional<Bytes> bytes = without_gaps(pattern, bounds.assumptions()))
      found.bytes.push_back(*bytes);
    else
      append_range(found.others, pattern.writes);
  }
  return found;
}

}  // namespace hostrpc::summary
