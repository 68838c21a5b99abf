// Which of an NVPTX kernel's branches can split a warp. LLVM's own analysis needs a target machine,
// which the pass does not have.
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/pass/ir/analyses.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

// Whether lanes that are together at `branch` have the same value if they have the same operands.
bool is_uniform_step(const Instruction &step, const Instruction &branch, const LoopInfo &loops) {
  if (const auto *phi = dyn_cast<PHINode>(&step)) {
    // Lanes may have come to any other phi by different ways, or left its loop at different times.
    return phi->getNumIncomingValues() == 2 && loops.isLoopHeader(phi->getParent()) &&
           loops.getLoopFor(phi->getParent())->contains(&branch);
  }
  if (const auto *load = dyn_cast<LoadInst>(&step)) return load->isSimple();
  if (const auto *call = dyn_cast<IntrinsicInst>(&step)) {
    const StringRef name = call->getCalledFunction()->getName();
    return isa<MinMaxIntrinsic>(call) || name.contains("ctaid.") || name.contains(".ntid.");
  }
  return isa<BinaryOperator, CmpInst, CastInst, GetElementPtrInst, SelectInst, FreezeInst>(step);
}

bool may_diverge(const Instruction &branch, const LoopInfo &loops) {
  SmallSetVector<const Value *, 16> inputs;
  inputs.insert(branch.getOperand(0));
  for (size_t next = 0; next < inputs.size(); ++next) {
    const auto *step = dyn_cast<Instruction>(inputs[next]);
    if (step == nullptr) continue;
    if (!is_uniform_step(*step, branch, loops)) return true;
    inputs.insert_range(step->operand_values());
  }
  return false;
}

bool is_in_every_turn(const BasicBlock &block, const LoopInfo &loops, const DominatorTree &tree) {
  for (const Loop *loop = loops.getLoopFor(&block); loop != nullptr; loop = loop->getParentLoop()) {
    if (loop->getLoopLatch() == nullptr || !tree.dominates(&block, loop->getLoopLatch()))
      return false;
  }
  return true;
}

}  // namespace

Branches find_divergent_branches(Function &kernel) {
  const DominatorTree tree(kernel);
  const LoopInfo loops(tree);
  Branches branches;
  for (const BasicBlock &block : kernel) {
    const Instruction *branch = block.getTerminator();
    if (branch->getNumSuccessors() > 1 &&
        (may_diverge(*branch, loops) || !is_in_every_turn(block, loops, tree)))
      branches.insert(branch);
  }
  return branches;
}

}  // namespace hostrpc::pass
