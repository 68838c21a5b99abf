// A GPU cannot unwind its stack. So longjmp sets a variable and returns, and each call that may
// have led to it is followed by a test. That returns too, unless the buffer is the function's own.
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/link/program/threads.h"
#include "compiler/pass/ir/call_graph.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

bool is_one_of(const Function *function, std::initializer_list<StringRef> names) {
  StringRef name = function != nullptr ? function->getName() : "";
  return name.consume_front(kLibraryPrefix) && is_contained(names, name);
}

bool is_setjmp(const Function *function) {
  return is_one_of(function, {"setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp"});
}

// A test after such a call would only return too, and would cost a chain of tail calls its stack.
bool is_followed_by_return(const CallInst &call) {
  const Instruction *next = call.getNextNode();
  if (const auto *jump = dyn_cast<BranchInst>(next); jump != nullptr && jump->isUnconditional())
    next = &*jump->getSuccessor(0)->getFirstNonPHIIt();
  return isa<ReturnInst>(next);
}

// A jump reaches a value's uses without passing its definition.
void demote_values_across_jumps(Function &function) {
  const DominatorTree dominators(function);
  SmallVector<Instruction *> demoted;
  for (Instruction &value : instructions(function)) {
    if (!all_of(value.uses(), [&](const Use &use) { return dominators.dominates(&value, use); }))
      demoted.push_back(&value);
  }
  for (Instruction *value : demoted) DemoteRegToStack(*value);
}

class Unwinder {
 public:
  explicit Unwinder(Function &function)
      : function_(function), program_(*function.getParent()), builder_(function.getContext()) {}

  void run(const SetVector<Function *> &jumpers, uint32_t &num_sites) {
    SmallVector<CallInst *> calls;
    SmallVector<CallInst *> sites;
    for (Instruction &instruction : instructions(function_)) {
      auto *call = dyn_cast<CallInst>(&instruction);
      if (call == nullptr) continue;
      if (jumpers.contains(call->getCalledFunction())) calls.push_back(call);
      if (is_setjmp(call->getCalledFunction())) sites.push_back(call);
    }
    if (sites.empty() && !is_root())
      erase_if(calls, [](CallInst *call) { return is_followed_by_return(*call); });
    if (calls.empty()) return;
    BasicBlock *unwind = define_exit();
    if (!sites.empty()) unwind = define_arrival(sites, unwind, num_sites);
    // Backwards, so that each split moves few instructions.
    for (CallInst *call : reverse(calls)) test_after(*call, unwind);
    if (!sites.empty()) demote_values_across_jumps(function_);
  }

 private:
  bool is_root() const {
    return function_.getName() == "__hostrpc_run_program" || function_.getName() == kRunRegion;
  }

  BasicBlock *start_block() {
    builder_.SetInsertPoint(BasicBlock::Create(function_.getContext(), "", &function_));
    return builder_.GetInsertBlock();
  }

  Value *load_jump() {
    return builder_.CreateLoad(builder_.getPtrTy(), program_.getNamedGlobal("__hostrpc_jump"));
  }

  Value *field(Value *target, size_t offset) {
    return builder_.CreatePtrAdd(target, builder_.getInt64(offset));
  }

  BasicBlock *define_exit() {
    BasicBlock *exit = start_block();
    if (is_root()) builder_.CreateCall(&runtime_function(program_, "__hostrpc_lose_jump"));
    Type *result = function_.getReturnType();
    builder_.CreateRet(result->isVoidTy() ? nullptr : Constant::getNullValue(result));
    return exit;
  }

  BasicBlock *define_arrival(ArrayRef<CallInst *> sites, BasicBlock *exit, uint32_t &num_sites) {
    Value *frame = pass::create_local(function_, builder_.getInt8Ty());
    BasicBlock *arrival = start_block();
    Value *target = load_jump();
    const auto load = [&](Type *type, size_t offset) {
      return builder_.CreateLoad(type, field(target, offset));
    };
    Value *is_own =
        builder_.CreateICmpEQ(load(builder_.getPtrTy(), offsetof(JumpTarget, frame)), frame);
    Value *number = load(builder_.getInt32Ty(), offsetof(JumpTarget, site));
    SwitchInst *choice =
        builder_.CreateSwitch(builder_.CreateSelect(is_own, number, builder_.getInt32(0)), exit);
    for (CallInst *site : sites) {
      ConstantInt *own_number = builder_.getInt32(++num_sites);
      builder_.SetInsertPoint(site);
      Value *buffer = site->getArgOperand(0);
      builder_.CreateStore(frame, field(buffer, offsetof(JumpTarget, frame)));
      builder_.CreateStore(builder_.CreateStackSave(),
                           field(buffer, offsetof(JumpTarget, stack_top)));
      builder_.CreateStore(own_number, field(buffer, offsetof(JumpTarget, site)));

      BasicBlock *after = site->getParent()->splitBasicBlock(site->getNextNode());
      PHINode *result = PHINode::Create(site->getType(), 2, "", after->begin());
      site->replaceAllUsesWith(result);
      result->addIncoming(site, site->getParent());
      choice->addCase(own_number, start_block());
      builder_.CreateStackRestore(load(builder_.getPtrTy(), offsetof(JumpTarget, stack_top)));
      result->addIncoming(load(site->getType(), offsetof(JumpTarget, value)),
                          builder_.GetInsertBlock());
      builder_.CreateCall(&runtime_function(program_, "__hostrpc_end_jump"));
      builder_.CreateBr(after);
    }
    return arrival;
  }

  void test_after(CallInst &call, BasicBlock *unwind) {
    BasicBlock *rest = call.getParent()->splitBasicBlock(call.getNextNode());
    call.getParent()->getTerminator()->eraseFromParent();
    builder_.SetInsertPoint(call.getParent());
    builder_.CreateCondBr(builder_.CreateIsNull(load_jump()), rest, unwind,
                          MDBuilder(call.getContext()).createLikelyBranchWeights());
  }

  Function &function_;
  Module &program_;
  IRBuilder<> builder_;
};

}  // namespace

void lower_jumps(Module &program) {
  SetVector<Function *> jumpers;
  for (Function &function : program) {
    if (is_one_of(&function, {"longjmp", "_longjmp", "siglongjmp"})) jumpers.insert(&function);
  }
  pass::add_callers(program, jumpers);
  // No jump gets past the roots, so what calls them needs no test.
  jumpers.remove_if([](const Function *function) {
    return is_contained({kRunThreads, StringLiteral("__hostrpc_work")}, function->getName());
  });
  uint32_t num_sites = 0;
  for (Function *function : jumpers) {
    // This one must first have the host give up the call that it is in.
    if (function->getName() != "__hostrpc_serve_callbacks")
      Unwinder(*function).run(jumpers, num_sites);
  }
}

}  // namespace hostrpc::program
