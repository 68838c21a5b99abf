// A test before each access would keep a GPU from having several loads in flight. So a loop whose
// pointers come from outside it tests those once, and has a copy for when one is misaligned.
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "compiler/link/program/threads.h"
#include "compiler/pass/ir/alignment_claims.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

using Roots = MapVector<Value *, Align>;

// Finds the values from outside the loop whose alignment the access has. Returns false if it
// depends on anything else.
bool find_roots(Instruction &access, Align likely, const Loop &loop, Roots &roots) {
  SmallSetVector<Value *, 8> pointers;
  for (const pass::AlignmentClaim &claim : pass::alignment_claims(access)) {
    if (claim.claimed < likely) pointers.insert(*claim.pointer);
  }
  SmallVector<Value *> found;
  for (size_t next = 0; next < pointers.size(); ++next) {
    Value *base = pass::alignment_base(pointers[next], likely, access.getDataLayout());
    if (loop.isLoopInvariant(base)) {
      found.push_back(base);
    } else if (isa<PHINode, SelectInst>(base)) {
      for (Value *choice : cast<User>(base)->operand_values()) {
        if (choice->getType()->isPointerTy()) pointers.insert(choice);
      }
    } else {
      return false;
    }
  }
  for (Value *root : found) roots[root] = std::max(roots[root], likely);
  return true;
}

class Versioner {
 public:
  explicit Versioner(Function &function) : dominators_(function), loops_(dominators_) {}

  void run() {
    for (Loop *loop : to_vector(loops_)) visit(*loop);
  }

 private:
  void visit(Loop &loop) {
    constexpr size_t kMostCopied = 1000;  // Instructions.
    size_t size = 0;
    for (const BasicBlock *block : loop.blocks()) size += block->size();
    if (size <= kMostCopied) version(loop);
    for (Loop *inner : to_vector(loop.getSubLoops())) visit(*inner);
  }

  void version(Loop &loop) {
    Roots roots;
    SmallVector<std::pair<Instruction *, Align>> accesses;
    for (BasicBlock *block : loop.blocks()) {
      for (Instruction &access : *block) {
        const MaybeAlign likely = likely_alignment(access);
        if (likely && find_roots(access, *likely, loop, roots))
          accesses.emplace_back(&access, *likely);
      }
    }
    if (roots.empty()) return;
    copy_for_misaligned(loop, roots);
    for (const auto &[access, likely] : accesses) {
      access->setMetadata(kLikelyAlignment, nullptr);
      for (const pass::AlignmentClaim &claim : pass::alignment_claims(*access))
        set_alignment(*claim.pointer, std::max(claim.claimed, likely));
    }
  }

  void copy_for_misaligned(Loop &loop, const Roots &roots) {
    BasicBlock *choice = loop.getLoopPreheader();
    if (choice == nullptr)
      choice = InsertPreheaderForLoop(&loop, &dominators_, &loops_, nullptr, false);
    formLCSSARecursively(loop, dominators_, &loops_, nullptr);
    BasicBlock *start = SplitBlock(choice, choice->getTerminator(), &dominators_, &loops_);
    ValueToValueMapTy copies;
    SmallVector<BasicBlock *> blocks;
    cloneLoopWithPreheader(start, choice, &loop, copies, "", &loops_, &dominators_, blocks);
    remapInstructionsInBlocks(blocks, copies);
    join_exits(loop, copies);

    choice->getTerminator()->eraseFromParent();
    IRBuilder<> builder(choice);
    SmallVector<Value *> tests;
    // A root may be poison on a path that makes no access through it.
    for (const auto &[root, alignment] : roots)
      tests.push_back(builder.CreateFreeze(pass::create_is_misaligned(builder, root, alignment)));
    builder.CreateCondBr(builder.CreateOr(tests), cast<BasicBlock>(copies[start]), start,
                         MDBuilder(builder.getContext()).createUnlikelyBranchWeights());
    dominators_.recalculate(*choice->getParent());
  }

  static void join_exits(const Loop &loop, ValueToValueMapTy &copies) {
    SmallVector<BasicBlock *> exits;
    loop.getUniqueExitBlocks(exits);
    for (BasicBlock *exit : exits) {
      for (PHINode &phi : exit->phis()) {
        for (const unsigned i : seq(phi.getNumIncomingValues())) {
          if (!loop.contains(phi.getIncomingBlock(i))) continue;
          Value *copy = copies.lookup(phi.getIncomingValue(i));
          phi.addIncoming(copy != nullptr ? copy : phi.getIncomingValue(i),
                          cast<BasicBlock>(copies[phi.getIncomingBlock(i)]));
        }
      }
    }
  }

  DominatorTree dominators_;
  LoopInfo loops_;
};

}  // namespace

void test_alignment_before_loops(Module &program) {
  for (Function &function : program) {
    if (!function.isDeclaration() && !function.hasOptNone()) Versioner(function).run();
  }
}

}  // namespace hostrpc::program
