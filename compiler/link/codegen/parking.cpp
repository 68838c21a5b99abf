// Keeps a caller's values on the stack for the length of a host call
// (docs/internals/cold-calls.md).
//
// ptxas gives a callee the registers above those that are live in its caller. Told to use fewer, it
// spills the caller's values where they are defined and used, which is in the hot code.
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/NVPTXAddrSpace.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

#include "compiler/link/codegen/call_path.h"
#include "compiler/link/codegen/low_bits.h"

namespace hostrpc::link {

using namespace llvm;

namespace {

// A call that is always made is not cold, and this many values fit beside a scalar one.
constexpr size_t kFewValues = 8;

// What ptxas can make again from constants and the kernel's parameters needs no register.
bool is_free_to_recompute(const Value &value) {
  if (const auto *argument = dyn_cast<Argument>(&value))
    return argument->getParent()->hasKernelCallingConv();
  if (const auto *slot = dyn_cast<AllocaInst>(&value)) return slot->isStaticAlloca();
  if (const auto *load = dyn_cast<LoadInst>(&value)) {
    return load->getPointerAddressSpace() == NVPTXAS::ADDRESS_SPACE_PARAM &&
           is_free_to_recompute(*load->getPointerOperand());
  }
  if (const auto *intrinsic = dyn_cast<IntrinsicInst>(&value))
    return intrinsic->getType()->isPointerTy() &&
           intrinsic->getType()->getPointerAddressSpace() == NVPTXAS::ADDRESS_SPACE_PARAM;
  if (isa<AddrSpaceCastInst, GetElementPtrInst>(value)) {
    return all_of(cast<User>(value).operand_values(),
                  [](const Value *operand) { return is_free_to_recompute(*operand); });
  }
  return isa<Constant>(value);
}

BasicBlock *defining_block(Value &value) {
  if (auto *argument = dyn_cast<Argument>(&value)) return &argument->getParent()->getEntryBlock();
  return cast<Instruction>(value).getParent();
}

BasicBlock *using_block(const Use &use) {
  if (auto *phi = dyn_cast<PHINode>(use.getUser())) return phi->getIncomingBlock(use);
  return cast<Instruction>(use.getUser())->getParent();
}

bool is_live_into(Value &value, const BasicBlock &block) {
  SmallPtrSet<const BasicBlock *, 32> seen{defining_block(value)};
  SmallVector<const BasicBlock *> pending(map_range(value.uses(), using_block));
  while (!pending.empty()) {
    const BasicBlock *next = pending.pop_back_val();
    if (!seen.insert(next).second) continue;
    if (next == &block) return true;
    append_range(pending, predecessors(next));
  }
  return false;
}

// `call` ends its block, and `after` is that block's only successor.
SmallVector<Value *> live_across(CallBase &call, BasicBlock &after) {
  Function &function = *call.getFunction();
  SmallVector<Value *> live;
  const auto consider = [&](Value &value) {
    if (&value != &call && value.getType()->isSized() && !is_free_to_recompute(value) &&
        is_live_into(value, after)) {
      live.push_back(&value);
    }
  };
  for_each(function.args(), consider);
  for_each(instructions(function), consider);
  return live;
}

// All the calls of a function share one area of its frame.
class ParkingArea {
 public:
  explicit ParkingArea(Function &function)
      : function_(function), low_bits_(find_low_bits(function)) {}

  // `call` ends its block.
  void park_around(CallBase &call) {
    BasicBlock &after = *call.getParent()->getSingleSuccessor();
    const SmallVector<Value *> live = live_across(call, after);
    if (live.empty() || (live.size() <= kFewValues && is_unconditional(call))) return;

    IRBuilder<> before(&call);
    IRBuilder<> behind(&after, after.begin());
    const auto stored = map_to_vector(
        live, [&](Value *value) { return low_bits_.lookup(value).strip(before, value); });
    auto *layout =
        StructType::get(call.getContext(), map_to_vector(stored, std::mem_fn(&Value::getType)));
    Value *area = reserve(layout);
    for (const auto [index, value] : enumerate(live)) {
      before.CreateStore(stored[index], before.CreateStructGEP(layout, area, index), true);
      Value *loaded = behind.CreateLoad(stored[index]->getType(),
                                        behind.CreateStructGEP(layout, area, index), true);
      use_from(after, *value, *low_bits_.lookup(value).restore(behind, loaded));
    }
  }

 private:
  void use_from(BasicBlock &block, Value &original, Value &restored) {
    SmallVector<PHINode *> merges;
    SSAUpdater updater(&merges);
    updater.Initialize(original.getType(), original.getName());
    updater.AddAvailableValue(defining_block(original), &original);
    updater.AddAvailableValue(&block, &restored);
    for (Use *use : SmallVector<Use *>(make_pointer_range(original.uses())))
      updater.RewriteUseAfterInsertions(*use);

    // Another call may park these in turn.
    const LowBits known = low_bits_.lookup(&original);
    low_bits_[&restored] = known;
    for (PHINode *merge : merges) low_bits_[merge] = known;
  }

  Value *reserve(Type *layout) {
    if (area_ == nullptr) {
      BasicBlock &entry = function_.getEntryBlock();
      IRBuilder<> builder(&entry, entry.begin());
      area_ = builder.CreateAlloca(layout);
      // Only next to the slot does the cast fold into the stack pointer, and so take no register.
      address_ = builder.CreateAddrSpaceCast(area_, builder.getPtrTy(NVPTXAS::ADDRESS_SPACE_LOCAL));
    }
    const DataLayout &sizes = function_.getDataLayout();
    if (sizes.getTypeAllocSize(layout) > sizes.getTypeAllocSize(area_->getAllocatedType()))
      area_->setAllocatedType(layout);
    area_->setAlignment(std::max(area_->getAlign(), sizes.getABITypeAlign(layout)));
    return address_;
  }

  Function &function_;
  DenseMap<Value *, LowBits> low_bits_;
  AllocaInst *area_ = nullptr;
  Value *address_ = nullptr;
};

// A slot that a split moved out of the entry block would be allocated at run time.
void hoist_static_slots(BasicBlock &entry) {
  const BasicBlock::iterator top = entry.getFirstNonPHIOrDbgOrAlloca();
  for (Instruction &instruction : make_early_inc_range(make_range(top, entry.end()))) {
    const auto *slot = dyn_cast<AllocaInst>(&instruction);
    if (slot != nullptr && slot->isStaticAlloca()) instruction.moveBefore(top);
  }
}

class ParkingPass : public FunctionPass {
 public:
  ParkingPass() : FunctionPass(id) {}

  StringRef getPassName() const override { return "Park live values around host calls"; }

  bool runOnFunction(Function &function) override { return park_live_values(function); }

 private:
  static inline char id = 0;
};

}  // namespace

bool park_live_values(Function &function) {
  if (function.hasOptNone() || is_call_path_entry(function)) return false;
  SmallVector<CallBase *> calls;
  for (Instruction &instruction : instructions(function)) {
    auto *call = dyn_cast<CallInst>(&instruction);
    const Function *callee = call != nullptr ? call->getCalledFunction() : nullptr;
    if (callee != nullptr && always_calls_host(*callee)) calls.push_back(call);
  }
  if (calls.empty()) return false;
  hoist_static_slots(function.getEntryBlock());
  for (CallBase *call : calls) call->getParent()->splitBasicBlock(call->getNextNode());
  ParkingArea area(function);
  for (CallBase *call : calls) area.park_around(*call);
  return true;
}

Pass *create_parking_pass() { return new ParkingPass; }

}  // namespace hostrpc::link
