// Takes recursion off the device's own stack, which CUDA would reserve for every thread that the
// GPU can hold, and whose overflow is not detected.
//
// Within a cycle of functions, a call pushes its live values and its return point on the program's
// stack, and jumps. A point is the start of a function or the place after a call. A function runs
// the points that are its own, and hands any other to the cycle's loop.
#include <llvm/ADT/SCCIterator.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

#include "compiler/link/program/threads.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

constexpr uint32_t kLeave = 0;  // The point to which a call from outside the cycle returns.

struct Site {
  CallInst *call;
  BasicBlock *resume;  // Null if the function returns what the call does.
  SmallVector<Instruction *> live = {};
};

// Nothing but the return follows, so the caller has no frame.
bool is_last(const CallInst &call) {
  const auto *exit = dyn_cast<ReturnInst>(call.getNextNode());
  return exit != nullptr && (exit->getReturnValue() == &call || exit->getNumOperands() == 0) &&
         (call.isTailCall() || !call.getFunction()->hasOptNone());
}

BasicBlock *block_of_use(const Use &use) {
  auto *user = cast<Instruction>(use.getUser());
  const auto *phi = dyn_cast<PHINode>(user);
  return phi != nullptr ? phi->getIncomingBlock(use) : user->getParent();
}

SetVector<BasicBlock *> blocks_entered_live(const Value &value, const BasicBlock &definition) {
  SetVector<BasicBlock *> live_in;
  const auto add = [&](BasicBlock *block) {
    if (block != &definition) live_in.insert(block);
  };
  for (const Use &use : value.uses()) add(block_of_use(use));
  for (size_t next = 0; next < live_in.size(); ++next) for_each(predecessors(live_in[next]), add);
  return live_in;
}

// Saving a value at every call takes code for each, which in an interpreter's loop is values times
// calls. One in the frame takes code for each use.
void demote_long_lived(Function &function, const SmallPtrSetImpl<Function *> &cycle) {
  constexpr unsigned kCallsForFree = 4;
  DenseMap<BasicBlock *, unsigned> calls_in;
  for (Instruction &instruction : instructions(function)) {
    const auto *call = dyn_cast<CallInst>(&instruction);
    if (call != nullptr && cycle.contains(call->getCalledFunction()))
      ++calls_in[instruction.getParent()];
  }
  const auto is_long_lived = [&](const Value &value, const BasicBlock &definition) {
    unsigned calls = 0;
    for (BasicBlock *block : blocks_entered_live(value, definition))
      calls += calls_in.lookup(block);
    return calls > kCallsForFree + value.getNumUses() / 2;
  };
  SmallVector<Instruction *> demoted;
  for (Instruction &value : instructions(function)) {
    if (!isa<AllocaInst>(value) && is_long_lived(value, *value.getParent()))
      demoted.push_back(&value);
  }
  for (Argument &parameter : function.args()) {
    if (!is_long_lived(parameter, function.front())) continue;
    auto *copy = new FreezeInst(&parameter, "", function.front().getFirstNonPHIOrDbgOrAlloca());
    parameter.replaceUsesWithIf(copy, [&](const Use &use) { return use.getUser() != copy; });
    demoted.push_back(copy);
  }
  for (Instruction *value : demoted) DemoteRegToStack(*value);
}

void find_live_values(Function &function, MutableArrayRef<Site> sites) {
  DenseMap<BasicBlock *, Site *> by_block;
  for (Site &site : sites) {
    if (site.resume != nullptr) by_block[site.resume] = &site;
  }
  for (Instruction &value : instructions(function)) {
    for (BasicBlock *block : blocks_entered_live(value, *value.getParent())) {
      if (Site *site = by_block.lookup(block)) site->live.push_back(&value);
    }
  }
}

using Reloads = MapVector<Instruction *, SmallVector<Instruction *>>;

void use_reloads(const Reloads &reloads) {
  for (const auto &[value, copies] : reloads) {
    SSAUpdater updater;
    updater.Initialize(value->getType(), value->getName());
    updater.AddAvailableValue(value->getParent(), value);
    for (Instruction *copy : copies) updater.AddAvailableValue(copy->getParent(), copy);
    for (Use *use : to_vector(make_pointer_range(value->uses()))) {
      if (block_of_use(*use) != value->getParent()) updater.RewriteUse(*use);
    }
  }
}

class Cycle {
 public:
  explicit Cycle(ArrayRef<Function *> members)
      : members_(members),
        program_(*members.front()->getParent()),
        builder_(program_.getContext()),
        stack_(program_),
        step_type_(FunctionType::get(builder_.getInt32Ty(), {builder_.getInt32Ty()}, false)) {}

  void flatten() {
    uint64_t bytes = 0;
    for (Function *member : members_) {
      bytes = std::max(bytes, Slots::bytes_for(member->getFunctionType()->params(),
                                               member->getReturnType(), program_.getDataLayout()));
      starts_[member] = next_point_++;
    }
    Type *type = ArrayType::get(builder_.getInt8Ty(), bytes);
    passed_ = add_thread_variable(program_, type, "passed");
    passed_->setAlignment(Stack::kAlignment);
    define_loop();
    for (Function *member : members_) make_steps(*member);
    for (Function *member : members_) define_way_in(*member);
  }

 private:
  BasicBlock *add_block(Function &function, const Twine &name = "") {
    return BasicBlock::Create(program_.getContext(), name, &function);
  }

  void define_loop() {
    loop_ = Function::Create(step_type_, GlobalValue::InternalLinkage, "cycle", program_);
    BasicBlock *entry = add_block(*loop_);
    BasicBlock *top = add_block(*loop_, "top");
    IRBuilder<>(entry).CreateBr(top);
    builder_.SetInsertPoint(top);
    loop_point_ = builder_.CreatePHI(builder_.getInt32Ty(), 2);
    loop_point_->addIncoming(loop_->getArg(0), entry);
    loop_choice_ = builder_.CreateSwitch(loop_point_, add_block(*loop_, "leave"));
    IRBuilder<>(loop_choice_->getDefaultDest()).CreateRet(loop_point_);
  }

  void make_steps(Function &member) {
    removeUnreachableBlocks(member);
    std::vector<Site> sites = split_at_calls(member);
    Function *steps = Function::Create(step_type_, GlobalValue::InternalLinkage,
                                       member.getName() + ".steps", program_);
    steps->addFnAttr(Attribute::NoInline);
    if (member.hasOptNone()) steps->addFnAttr(Attribute::OptimizeNone);
    steps->setSubprogram(member.getSubprogram());
    member.setSubprogram(nullptr);
    BasicBlock *start = &member.front();
    builder_.SetInsertPoint(start, start->begin());
    Slots arguments(builder_, passed_);
    for (Argument &parameter : member.args())
      parameter.replaceAllUsesWith(arguments.load(parameter.getType()));
    find_live_values(member, sites);

    BasicBlock *entry = add_block(*steps);
    BasicBlock *top = add_block(*steps, "top");
    steps->splice(steps->end(), &member);
    builder_.SetInsertPoint(top);
    point_ = builder_.CreatePHI(builder_.getInt32Ty(), 2);
    choice_ = builder_.CreateSwitch(point_, top);
    builder_.SetInsertPoint(entry);
    jump_to(steps->getArg(0));
    builder_.SetInsertPoint(in_loop_ = add_block(*loop_));
    loop_point_->addIncoming(builder_.CreateCall(steps, {loop_point_}), in_loop_);
    builder_.CreateBr(loop_point_->getParent());
    add_point(starts_[&member], start);

    Reloads reloads;
    for (const Site &site : sites) lower_call(site, member, *start, reloads);
    for (BasicBlock &block : *steps) {
      if (auto *exit = dyn_cast<ReturnInst>(block.getTerminator())) lower_return(*exit);
    }
    choice_->setDefaultDest(add_block(*steps, "elsewhere"));
    IRBuilder<>(choice_->getDefaultDest()).CreateRet(point_);
    use_reloads(reloads);
  }

  // A block that resumes only defines values, so every use of them is in a later one.
  std::vector<Site> split_at_calls(Function &member) {
    std::vector<Site> sites;
    for (Instruction &instruction : instructions(member)) {
      auto *call = dyn_cast<CallInst>(&instruction);
      if (call != nullptr && starts_.contains(call->getCalledFunction()))
        sites.push_back({call, nullptr});
    }
    for (Site &site : sites) {
      if (is_last(*site.call)) continue;
      site.resume = site.call->getParent()->splitBasicBlock(site.call->getNextNode(), "resume");
      site.resume->splitBasicBlock(site.resume->begin());
      if (site.call->use_empty()) continue;
      builder_.SetInsertPoint(site.resume->getTerminator());
      site.call->replaceAllUsesWith(Slots(builder_, passed_).load(site.call->getType()));
    }
    return sites;
  }

  void add_point(uint32_t point, BasicBlock *block) {
    choice_->addCase(builder_.getInt32(point), block);
    loop_choice_->addCase(builder_.getInt32(point), in_loop_);
  }

  void jump_to(Value *point) {
    point_->addIncoming(point, builder_.GetInsertBlock());
    builder_.CreateBr(point_->getParent());
  }

  uint64_t record_bytes(ArrayRef<Instruction *> live) {
    SmallVector<Type *> types{builder_.getInt32Ty()};
    for (const Instruction *value : live) types.push_back(value->getType());
    return alignTo(Slots::bytes_for(types, builder_.getVoidTy(), program_.getDataLayout()),
                   Stack::kAlignment);
  }

  void push_record(uint32_t point, ArrayRef<Instruction *> live) {
    Slots record(builder_, stack_.push(builder_, builder_.getInt64(record_bytes(live)), {}));
    record.store(builder_.getInt32(point));
    for (Instruction *value : live) record.store(value);
  }

  void pop_record(ArrayRef<Instruction *> live, Reloads &reloads) {
    Value *top = stack_.load(builder_);
    Slots record(builder_, builder_.CreatePtrAdd(top, builder_.getInt64(sizeof(uint64_t))));
    for (Instruction *value : live)
      reloads[value].push_back(cast<Instruction>(record.load(value->getType())));
    stack_.store(builder_, builder_.CreatePtrAdd(top, builder_.getInt64(record_bytes(live))));
  }

  void lower_call(const Site &site, const Function &member, BasicBlock &start, Reloads &reloads) {
    CallInst &call = *site.call;
    if (site.resume != nullptr) {
      builder_.SetInsertPoint(site.resume->getTerminator());
      pop_record(site.live, reloads);
      add_point(next_point_, site.resume);
      builder_.SetInsertPoint(&call);
      push_record(next_point_++, site.live);
    }
    BasicBlock *block = call.getParent();
    block->getTerminator()->eraseFromParent();
    builder_.SetInsertPoint(block);
    Slots arguments(builder_, passed_);
    for (Value *argument : call.args()) arguments.store(argument);
    if (call.getCalledFunction() == &member) {
      builder_.CreateBr(&start);
    } else {
      jump_to(builder_.getInt32(starts_[call.getCalledFunction()]));
    }
    call.eraseFromParent();
  }

  void lower_return(ReturnInst &exit) {
    builder_.SetInsertPoint(exit.getParent());
    if (Value *result = exit.getReturnValue()) Slots(builder_, passed_).store(result);
    jump_to(builder_.CreateLoad(builder_.getInt32Ty(), stack_.load(builder_)));
    exit.eraseFromParent();
  }

  void define_way_in(Function &member) {
    builder_.SetInsertPoint(add_block(member));
    builder_.SetCurrentDebugLocation({});
    Instruction *end = builder_.CreateUnreachable();
    builder_.SetInsertPoint(end);
    push_record(kLeave, {});
    Slots arguments(builder_, passed_);
    for (Argument &parameter : member.args()) arguments.store(&parameter);
    builder_.CreateCall(loop_, {builder_.getInt32(starts_[&member])});
    Reloads none;
    pop_record({}, none);
    Type *result = member.getReturnType();
    builder_.CreateRet(result->isVoidTy() ? nullptr : Slots(builder_, passed_).load(result));
    end->eraseFromParent();
  }

  ArrayRef<Function *> members_;
  Module &program_;
  IRBuilder<> builder_;
  Stack stack_;
  FunctionType *step_type_;  // From a point to the next one that is another function's.
  DenseMap<const Function *, uint32_t> starts_;
  uint32_t next_point_ = kLeave + 1;
  GlobalVariable *passed_ = nullptr;  // Arguments and results, which are taken at once.
  Function *loop_ = nullptr;
  PHINode *loop_point_ = nullptr;
  SwitchInst *loop_choice_ = nullptr;
  // The next three belong to the member at hand.
  PHINode *point_ = nullptr;
  SwitchInst *choice_ = nullptr;
  BasicBlock *in_loop_ = nullptr;
};

std::vector<SmallVector<Function *>> find_cycles(Module &program) {
  CallGraph graph(program);
  std::vector<SmallVector<Function *>> cycles;
  for (auto component = scc_begin(&graph); !component.isAtEnd(); ++component) {
    if (component.hasCycle())
      cycles.push_back(map_to_vector(*component, std::mem_fn(&CallGraphNode::getFunction)));
  }
  return cycles;
}

}  // namespace

void keep_long_lived_values_in_frames(Module &program) {
  for (const SmallVector<Function *> &members : find_cycles(program)) {
    const SmallPtrSet<Function *, 8> cycle(from_range, members);
    for (Function *member : members) demote_long_lived(*member, cycle);
  }
}

void flatten_recursion(Module &program) {
  for (const SmallVector<Function *> &members : find_cycles(program)) Cycle(members).flatten();
}

}  // namespace hostrpc::program
