// Moves locals to a stack in the program's memory. A GPU thread's own is small, cannot grow at run
// time, and is out of the host's reach.
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "common/program/interface.h"
#include "compiler/link/program/threads.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

constexpr StringLiteral kOverflow = "__hostrpc_overflow_stack";

// Computes the address at each use, so that only the frame's address has to stay in a register.
void address_from_frame(AllocaInst &local, Value *frame, uint64_t offset) {
  DenseMap<BasicBlock *, Value *> at_ends;  // A phi may name a block twice.
  for (Use &use : make_early_inc_range(local.uses())) {
    auto *user = cast<Instruction>(use.getUser());
    const auto address_before = [&](Instruction *place) {
      IRBuilder<> builder(place);
      return builder.CreateInBoundsPtrAdd(frame, builder.getInt64(offset));
    };
    if (auto *phi = dyn_cast<PHINode>(user)) {
      BasicBlock *from = phi->getIncomingBlock(use);
      Value *&address = at_ends[from];
      if (address == nullptr) address = address_before(from->getTerminator());
      use.set(address);
    } else {
      use.set(address_before(user));
    }
  }
  local.eraseFromParent();
}

void lower_variable_size(Instruction &instruction, const Stack &stack) {
  IRBuilder<> builder(&instruction);
  if (auto *local = dyn_cast<AllocaInst>(&instruction)) {
    const uint64_t each = local->getDataLayout().getTypeAllocSize(local->getAllocatedType());
    Value *bytes = builder.CreateMul(
        builder.CreateZExt(local->getArraySize(), builder.getInt64Ty()), builder.getInt64(each));
    local->replaceAllUsesWith(stack.push(builder, bytes, local->getAlign()));
  } else if (instruction.getType()->isVoidTy()) {
    stack.store(builder, instruction.getOperand(0));
  } else {
    instruction.replaceAllUsesWith(stack.load(builder));
  }
  instruction.eraseFromParent();
}

bool changes_stack(const Instruction &instruction) {
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  return isa<AllocaInst>(instruction) ||
         (call != nullptr &&
          is_contained({Intrinsic::stacksave, Intrinsic::stackrestore}, call->getIntrinsicID()));
}

// The optimiser merges a function's returns, which hides that a call is its last act.
void return_after_tail_calls(Function &function) {
  for (BasicBlock &block : function) {
    auto *exit = dyn_cast<ReturnInst>(block.getFirstNonPHIIt());
    if (exit == nullptr) continue;
    for (BasicBlock *from : to_vector(predecessors(&block))) {
      const auto *jump = dyn_cast<BranchInst>(from->getTerminator());
      const auto *call = dyn_cast_or_null<CallInst>(from->getTerminator()->getPrevNode());
      if (jump != nullptr && jump->isUnconditional() && call != nullptr && call->isTailCall())
        FoldReturnIntoUncondBranch(exit, &block, from);
    }
  }
}

// Locals of different types and calls now take turns in the same bytes.
void forget_what_cannot_alias(Function &function) {
  for (Instruction &instruction : instructions(function)) instruction.setAAMetadata(AAMDNodes());
}

void move_frame(Function &function, const Stack &stack) {
  std::vector<std::pair<AllocaInst *, uint64_t>> fixed;
  std::vector<Instruction *> others;
  uint64_t bytes = 0;
  Align alignment;
  for (Instruction &instruction : make_filter_range(instructions(function), changes_stack)) {
    auto *local = dyn_cast<AllocaInst>(&instruction);
    if (local == nullptr || !local->isStaticAlloca()) {
      others.push_back(&instruction);
      continue;
    }
    fixed.emplace_back(local, alignTo(bytes, local->getAlign()));
    bytes = fixed.back().second +
            local->getAllocationSize(function.getDataLayout()).value_or(TypeSize::getZero());
    alignment = std::max(alignment, local->getAlign());
  }
  if (fixed.empty() && others.empty()) return;

  IRBuilder<> builder(&function.front().front());
  Value *callers_top = stack.load(builder);
  Value *frame = stack.push(builder, builder.getInt64(bytes), alignment);
  for (const auto &[local, offset] : fixed) address_from_frame(*local, frame, offset);
  for (Instruction *instruction : others) lower_variable_size(*instruction, stack);
  for (BasicBlock &block : function) {
    if (!isa<ReturnInst>(block.getTerminator())) continue;
    // A tail call does not use the frame, and a chain of them must take no room.
    auto *last = dyn_cast_or_null<CallInst>(block.getTerminator()->getPrevNode());
    builder.SetInsertPoint(last != nullptr && last->isTailCall() ? last : block.getTerminator());
    stack.store(builder, callers_top);
  }
}

}  // namespace

Stack::Stack(Module &program) : limit_(program.getNamedGlobal("__hostrpc_stack_limit")) {
  constexpr StringLiteral kName = "__hostrpc_stack_top";
  PointerType *pointer = PointerType::getUnqual(program.getContext());
  top_ = program.getOrInsertGlobal(kName, pointer,
                                   [&] { return add_thread_variable(program, pointer, kName); });
}

Value *Stack::load(IRBuilder<> &builder) const {
  return builder.CreateLoad(builder.getPtrTy(), top_);
}

void Stack::store(IRBuilder<> &builder, Value *top) const { builder.CreateStore(top, top_); }

// The limit is aligned as the top is, so only rounding down to more than that can pass it.
Value *Stack::push(IRBuilder<> &builder, Value *bytes, Align alignment) const {
  Value *top = load(builder);
  Value *limit = limit_ != nullptr
                     ? builder.CreateLoad(builder.getInt64Ty(), limit_)
                     : load_layout(builder, offsetof(Layout, stack_limit), builder.getInt64Ty());
  Value *room = builder.CreateSub(builder.CreatePtrToInt(top, builder.getInt64Ty()), limit);
  if (alignment > kAlignment) {
    room = builder.CreateBinaryIntrinsic(Intrinsic::usub_sat, room,
                                         builder.getInt64(alignment.value() - kAlignment.value()));
  }
  Instruction *rest = &*builder.GetInsertPoint();
  builder.SetInsertPoint(
      SplitBlockAndInsertIfThen(builder.CreateICmpUGT(bytes, room), rest->getIterator(), true,
                                MDBuilder(builder.getContext()).createUnlikelyBranchWeights()));
  builder.CreateCall(&runtime_function(*top_->getParent(), kOverflow));

  builder.SetInsertPoint(rest);
  const auto *constant = dyn_cast<ConstantInt>(bytes);
  if (constant != nullptr) bytes = builder.getInt64(alignTo(constant->getZExtValue(), kAlignment));
  Value *frame = builder.CreatePtrAdd(top, builder.CreateNeg(bytes));
  if (constant == nullptr || alignment > kAlignment) {
    Value *mask = builder.getInt64(-std::max(alignment, kAlignment).value());
    frame = builder.CreateIntrinsic(builder.getPtrTy(), Intrinsic::ptrmask, {frame, mask});
  }
  store(builder, frame);
  return frame;
}

void move_frames_to_stack(Module &program) {
  const Stack stack(program);
  for (Function &function : program) {
    forget_what_cannot_alias(function);
    return_after_tail_calls(function);
    move_frame(function, stack);
  }
}

}  // namespace hostrpc::program
