// A thread waits for its posted calls before it ends, and must hold up no other lane meanwhile.
//
// On NVIDIA GPUs a barrier or a full-mask shuffle counts on lanes that return early having exited.
// ptxas makes a branch to a bare `ret` an exit. Any code before that `ret`, such as our wait, makes
// it a point of reconvergence instead, where those lanes would wait for the ones at the barrier.
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/InlineCost.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/pass/emit/emit.h"
#include "compiler/pass/ir/analyses.h"
#include "compiler/pass/ir/building.h"
#include "compiler/pass/ir/call_graph.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

using Blocks = SetVector<BasicBlock *>;

void call_wait(IRBuilder<> &builder, StringRef name, ArrayRef<Value *> arguments) {
  call_runtime(builder, name, builder.getVoidTy(), arguments)->setConvergent();
}

bool may_end_thread(const Instruction &instruction) {
  return isa<ReturnInst>(instruction) || is_thread_exit(instruction);
}

// Any assembly but a plain `exit;` may have a predicate.
bool ends_thread(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  const auto *code = call != nullptr ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;
  return code != nullptr ? code->getAsmString().trim() == "exit;" : may_end_thread(instruction);
}

bool has_no_effect(const Instruction &instruction) {
  return !instruction.mayHaveSideEffects() || instruction.isLifetimeStartOrEnd();
}

// ptxas can exit after a plain store too, and nothing can be waiting for one.
bool at_most_stores(const Instruction &instruction) {
  const auto *store = dyn_cast<StoreInst>(&instruction);
  return has_no_effect(instruction) || (store != nullptr && store->isSimple());
}

bool calls_device_code(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  if (call == nullptr || call->isInlineAsm()) return false;
  const auto *callee = dyn_cast<Function>(call->getCalledOperand());
  return callee == nullptr || !callee->isDeclaration();
}

bool has_collective(const Function *function) {
  return function->getName() == kSendTogether || any_of(instructions(*function), is_collective);
}

bool reaches_collective(const Function &function) {
  return any_of(reachable_from(function), has_collective);
}

Blocks blocks_with(Function &kernel, function_ref<bool(const Instruction &)> test) {
  Blocks blocks;
  for (BasicBlock &block : kernel) {
    if (any_of(block, test)) blocks.insert(&block);
  }
  return blocks;
}

// The blocks in which a thread may have posted a call.
Blocks blocks_after_posting(Function &kernel) {
  Blocks blocks = blocks_with(kernel, calls_device_code);
  for (size_t next = 0; next < blocks.size(); ++next) blocks.insert_range(successors(blocks[next]));
  return blocks;
}

Blocks blocks_before_collectives(Function &kernel) {
  Blocks blocks = blocks_with(kernel, [](const Instruction &instruction) {
    if (!calls_device_code(instruction)) return is_collective(instruction);
    const Function *callee = cast<CallBase>(instruction).getCalledFunction();
    return callee == nullptr || reaches_collective(*callee);
  });
  for (size_t next = 0; next < blocks.size(); ++next)
    blocks.insert_range(predecessors(blocks[next]));
  return blocks;
}

// Whether a thread that comes to `from` just ends, given the blocks of which that is true.
bool only_ends(const Instruction &from, const Blocks &bare_ends,
               bool (*may_pass)(const Instruction &) = has_no_effect) {
  for (const Instruction &next : make_range(from.getIterator(), from.getParent()->end())) {
    if (ends_thread(next)) return true;
    if (!may_pass(next)) return false;
  }
  const auto after = successors(const_cast<BasicBlock *>(from.getParent()));
  return !after.empty() && all_of(after, [&](BasicBlock *next) { return bare_ends.count(next); });
}

Blocks find_bare_ends(Function &kernel) {
  const Branches divergent = find_divergent_branches(kernel);
  Blocks bare_ends;
  for (BasicBlock *block : post_order(&kernel)) {
    // Stores that a whole warp comes to are better made before the wait.
    const bool is_for_some_lanes = any_of(predecessors(block), [&](BasicBlock *from) {
      return divergent.contains(from->getTerminator());
    });
    if (only_ends(block->front(), bare_ends, is_for_some_lanes ? at_most_stores : has_no_effect))
      bare_ends.insert(block);
  }
  return bare_ends;
}

// Without our wait after it, a return from the kernel's last call is as good as an exit.
void inline_last_calls(Function &kernel) {
  FunctionSet inlined;  // Recursion would make this endless.
  for (size_t before = ~size_t{0}; std::exchange(before, inlined.size()) != inlined.size();) {
    const Blocks bare_ends = find_bare_ends(kernel);
    SmallVector<CallInst *> calls;
    for (Instruction &instruction : instructions(kernel)) {
      auto *call = dyn_cast<CallInst>(&instruction);
      Function *callee = call != nullptr ? call->getCalledFunction() : nullptr;
      if (callee != nullptr && !callee->isDeclaration() &&
          !callee->getName().starts_with(kWrapperPrefix) && !inlined.contains(callee) &&
          only_ends(*call->getNextNode(), bare_ends) && reaches_collective(*callee) &&
          isInlineViable(*callee).isSuccess())
        calls.push_back(call);
    }
    for (CallInst *call : calls) {
      inlined.insert(call->getCalledFunction());
      InlineFunctionInfo info;
      InlineFunction(*call, info, true);
    }
  }
}

// Whether the thread takes one of the ways out of `branch` that lead to a bare end.
Value *is_leaving(IRBuilder<> &builder, Instruction &branch, const Blocks &bare_ends) {
  const auto ends = [&](BasicBlock *block) { return builder.getInt1(bare_ends.contains(block)); };
  if (auto *two_ways = dyn_cast<BranchInst>(&branch)) {
    return builder.CreateSelect(two_ways->getCondition(), ends(two_ways->getSuccessor(0)),
                                ends(two_ways->getSuccessor(1)));
  }
  auto &choice = cast<SwitchInst>(branch);
  Value *leaves = ends(choice.getDefaultDest());
  for (const auto &way : choice.cases()) {
    leaves = builder.CreateSelect(builder.CreateICmpEQ(choice.getCondition(), way.getCaseValue()),
                                  ends(way.getCaseSuccessor()), leaves);
  }
  return leaves;
}

Value *hide_from_optimiser(IRBuilder<> &builder, Value *word) {
  auto *type = FunctionType::get(word->getType(), {word->getType()}, false);
  CallInst *copy = builder.CreateCall(InlineAsm::get(type, "mov.b32 $0, $1;", "=r,r", false), word);
  copy->setDoesNotAccessMemory();
  copy->setDoesNotThrow();
  return copy;
}

Value *load_receipt(IRBuilder<> &builder, Instruction &address) {
  return builder.CreateLoad(builder.getInt32Ty(), &address);
}

void wait_before(Instruction &end, Instruction &receipt_address) {
  IRBuilder<> builder(&end);
  wait_for_receipt(builder, load_receipt(builder, receipt_address));
}

// The lanes that are about to leave wait ahead of the branch, which so still leads to a bare end.
// After it, even a wait of their own would be a point of reconvergence if the branch is in a loop.
void wait_if_leaving(Instruction &branch, const Blocks &bare_ends, Instruction &receipt_address) {
  IRBuilder<> builder(&branch);
  Value *receipt =
      builder.CreateSelect(is_leaving(builder, branch, bare_ends),
                           load_receipt(builder, receipt_address), builder.getInt32(0));
  // Jump threading would move the wait behind the branch again.
  wait_for_receipt(builder, hide_from_optimiser(builder, receipt));
}

// Each way to a bare end gets a wait of its own.
void wait_ahead_of(const Blocks &bare_ends, const Blocks &after_posting,
                   Instruction &receipt_address) {
  Function &kernel = *receipt_address.getFunction();
  const Blocks before_collectives = blocks_before_collectives(kernel);
  const Branches divergent = find_divergent_branches(kernel);
  const auto is_end = [&](BasicBlock *block) { return bare_ends.contains(block); };
  const auto needs_others = [&](BasicBlock *block) {
    return !is_end(block) && before_collectives.contains(block);
  };
  // All that shapes the waits is known before the first of them splits a block.
  SmallVector<std::pair<Instruction *, bool>> branches;
  for (BasicBlock *block : after_posting) {
    if (is_end(block) || none_of(successors(block), is_end)) continue;
    Instruction *branch = block->getTerminator();
    branches.emplace_back(branch,
                          divergent.contains(branch) && any_of(successors(block), needs_others));
  }
  for (const auto [branch, others_need_leavers] : branches) {
    if (others_need_leavers) {
      wait_if_leaving(*branch, bare_ends, receipt_address);
      continue;
    }
    // On the edge, the wait stays out of a hot loop.
    Blocks ends;
    ends.insert_range(make_filter_range(successors(branch->getParent()), is_end));
    for (BasicBlock *end : ends) {
      BasicBlock *edge = SplitBlockPredecessors(end, branch->getParent(), ".posted");
      wait_before(*edge->getTerminator(), receipt_address);
    }
  }
}

// A thread that ends before any call passes the wait by.
Instruction &end_after_posting(Instruction &end, const Blocks &after_posting) {
  BasicBlock *block = end.getParent();
  if (&block->front() != &end) return end;
  const auto from = to_vector(make_filter_range(
      predecessors(block), [&](BasicBlock *other) { return after_posting.contains(other); }));
  return *SplitBlockPredecessors(block, from, ".posted")->getTerminator();
}

}  // namespace

void wait_for_receipt(IRBuilder<> &builder, Value *receipt) {
  builder.SetInsertPoint(
      SplitBlockAndInsertIfThen(builder.CreateIsNotNull(receipt), builder.GetInsertPoint(), false));
  call_wait(builder, "__hostrpc_wait_for", {receipt});
}

void wait_for_all_posted(IRBuilder<> &builder) { call_wait(builder, "__hostrpc_wait_for_all", {}); }

void wait_at_thread_ends(Instruction &receipt_address) {
  Function &kernel = *receipt_address.getFunction();
  // On other devices all ways to an end share its wait, which in lockstep then holds up no working
  // lane.
  const bool needs_exits =
      kernel.getCallingConv() == CallingConv::PTX_Kernel && reaches_collective(kernel);
  if (needs_exits) inline_last_calls(kernel);
  const Blocks bare_ends = needs_exits ? find_bare_ends(kernel) : Blocks();
  const Blocks after_posting = blocks_after_posting(kernel);

  SmallVector<Instruction *> ends;
  for (BasicBlock *block : after_posting) {
    if (bare_ends.contains(block)) continue;
    for (Instruction &end : make_filter_range(*block, may_end_thread))
      ends.push_back(&end_after_posting(end, after_posting));
  }
  if (needs_exits) wait_ahead_of(bare_ends, after_posting, receipt_address);
  for (Instruction *end : ends) wait_before(*end, receipt_address);
}

}  // namespace hostrpc::pass
