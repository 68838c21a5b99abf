// Rewrites what only the host's back end would take.
#include <llvm/Analysis/MemoryBuiltins.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "compiler/link/program/steps.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

// Without optimisation every local would take a place on the program's stack.
void promote_locals(Function &function) {
  SmallVector<AllocaInst *> locals;
  for (Instruction &instruction : function.getEntryBlock()) {
    auto *local = dyn_cast<AllocaInst>(&instruction);
    if (local == nullptr || !isAllocaPromotable(local)) continue;
    locals.push_back(local);
    // Natively it would start with some value, and the optimiser could assume nothing of that.
    Type *type = local->getAllocatedType();
    IRBuilder<>(local->getNextNode()).CreateStore(Constant::getNullValue(type), local);
  }
  DominatorTree dominators(function);
  PromoteMemToReg(locals, dominators);
}

// The variable itself then stands for the thread's copy.
void drop_address_of_local(Instruction &instruction) {
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  if (call != nullptr && call->getIntrinsicID() == Intrinsic::threadlocal_address)
    replace_instruction(instruction, call->getArgOperand(0));
}

// A label's address becomes its number.
void lower_computed_gotos(Function &function) {
  IntegerType *word = Type::getInt64Ty(function.getContext());
  DenseMap<BasicBlock *, ConstantInt *> numbers;
  for (BasicBlock &block : function) {
    BlockAddress *address = BlockAddress::lookup(&block);
    if (address == nullptr) continue;
    ConstantInt *number = ConstantInt::get(word, numbers.size() + 1);
    numbers[&block] = number;
    address->replaceAllUsesWith(ConstantExpr::getIntToPtr(number, address->getType()));
    address->destroyConstant();
  }
  for (BasicBlock &block : function) {
    auto *jump = dyn_cast<IndirectBrInst>(block.getTerminator());
    if (jump == nullptr) continue;
    IRBuilder<> builder(BasicBlock::Create(function.getContext(), "no_label", &function));
    builder.CreateIntrinsic(Intrinsic::trap, {});
    BasicBlock *nowhere = builder.CreateUnreachable()->getParent();
    builder.SetInsertPoint(jump);
    SwitchInst *choice =
        builder.CreateSwitch(builder.CreatePtrToInt(jump->getAddress(), word), nowhere);
    for (BasicBlock *target : jump->successors()) {
      ConstantInt *number = numbers.lookup(target);
      if (number != nullptr && choice->findCaseValue(number) == choice->case_default()) {
        choice->addCase(number, target);
      } else {
        target->removePredecessor(&block, true);
      }
    }
    jump->eraseFromParent();
  }
}

void expand(Instruction &instruction) {
  auto *call = dyn_cast<CallInst>(&instruction);
  if (call == nullptr) return;
  if (call->isInlineAsm()) {
    remove_compiler_barrier(*call);
  } else if (is_contained({Intrinsic::lifetime_start, Intrinsic::lifetime_end, Intrinsic::prefetch,
                           Intrinsic::clear_cache, Intrinsic::eh_unwind_init},
                          call->getIntrinsicID())) {
    call->eraseFromParent();
  } else if (call->isMustTailCall()) {
    call->setTailCall();  // Later steps change the types, which musttail forbids.
  }
}

// Intrinsics that depend on where a local is cannot wait until the local has moved.
void answer_about_frame(Instruction &instruction) {
  auto *call = dyn_cast<IntrinsicInst>(&instruction);
  if (call == nullptr) return;
  Function &function = *call->getFunction();
  if (call->getIntrinsicID() == Intrinsic::frameaddress) {
    // Programs measure their depth with it.
    replace_instruction(*call, pass::create_local(function, call->getType()));
  } else if (call->getIntrinsicID() == Intrinsic::objectsize && function.hasOptNone()) {
    replace_instruction(*call, lowerObjectSizeCall(call, call->getDataLayout(), nullptr, true));
  } else if (call->getIntrinsicID() == Intrinsic::is_constant && function.hasOptNone()) {
    replace_instruction(
        *call, ConstantInt::getBool(call->getType(), isa<ConstantData>(call->getArgOperand(0))));
  }
}

}  // namespace

// -fexceptions, which some distributions always give, asks for clean-ups that nothing can reach.
void drop_unwinding(Function &function) {
  if (!function.hasPersonalityFn()) return;
  for (BasicBlock &block : function) {
    if (auto *invoke = dyn_cast<InvokeInst>(block.getTerminator())) changeToCall(invoke);
  }
  EliminateUnreachableBlocks(function);
  function.setPersonalityFn(nullptr);
}

void drop_host_specifics(Module &program) {
  program.setModuleInlineAsm("");
  for (GlobalAlias &alias : make_early_inc_range(program.aliases())) {
    alias.replaceAllUsesWith(alias.getAliasee());
    alias.eraseFromParent();
  }
  for (GlobalObject &object : program.global_objects()) {
    object.setComdat(nullptr);
    object.setSection("");
    if (object.hasAvailableExternallyLinkage() && isa<Function>(object))
      cast<Function>(object).deleteBody();
  }
  for (Function &function : program) {
    for (const StringRef key :
         {"target-cpu", "target-features", "tune-cpu", "frame-pointer", "probe-stack",
          "min-legal-vector-width", "patchable-function-entry"})
      function.removeFnAttr(key);
    for (const auto kind : {Attribute::StackProtect, Attribute::StackProtectStrong,
                            Attribute::StackProtectReq, Attribute::UWTable})
      function.removeFnAttr(kind);
    if (function.isDeclaration()) continue;
    for_each(make_early_inc_range(instructions(function)), drop_address_of_local);
    for_each(make_early_inc_range(instructions(function)), answer_about_frame);
    drop_floating_point_state(function);
    // Unoptimised, a local keeps its last value across a longjmp even if it is not volatile.
    if (function.hasOptNone() && !function.callsFunctionThatReturnsTwice())
      promote_locals(function);
  }
}

void expand_for_any_device(Module &program) {
  for (Function &function : program) {
    lower_computed_gotos(function);
    for (Instruction &instruction : make_early_inc_range(instructions(function)))
      expand(instruction);
  }
}

}  // namespace hostrpc::program
