// Makes a program report each access that may cross the bus, and each system-scope fence. The
// reports are calls with side effects, so they stay as they are whatever the host's optimiser does
// to the accesses themselves.
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/link/cpu/steps.h"

namespace hostrpc::cpu {

using namespace llvm;

namespace {

bool is_system_fence(const Instruction &instruction) {
  const auto [releases, acquires, scope] = ptx_ordering(instruction);
  return (releases || acquires) && scope == Scope::kSystem;
}

class Reporter {
 public:
  explicit Reporter(Instruction &instruction) : instruction_(instruction), builder_(&instruction) {}

  void run() {
    if (isa<LoadInst>(instruction_)) {
      report_ordered(BusEvent::kRead);
    } else if (isa<StoreInst>(instruction_)) {
      report_ordered(BusEvent::kWrite);
    } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction_)) {
      report(BusEvent::kAtomic, instruction_.getOperand(0), instruction_.getOperand(1)->getType());
    } else if (isa<FenceInst>(instruction_)) {
      if (!is_system_fence(instruction_)) return;
      Value *none = builder_.getInt64(0);
      builder_.call_service(Service::kCountBus, {builder_.word(BusEvent::kFence), none, none});
    } else if (auto *call = dyn_cast<CallBase>(&instruction_)) {
      report_call(*call);
    }
  }

 private:
  void report(BusEvent event, Value *pointer, Value *bytes) {
    if (!may_be_pinned(pointer)) return;
    builder_.call_service(Service::kCountBus, {builder_.word(event), pointer, bytes});
  }

  void report(BusEvent event, Value *pointer, Type *type) {
    report(event, pointer, builder_.getInt64(instruction_.getDataLayout().getTypeStoreSize(type)));
  }

  void report_ordered(BusEvent event) {
    Value *pointer = getLoadStorePointerOperand(&instruction_);
    Type *type = getLoadStoreType(&instruction_);
    report(event, pointer, type);
    if (is_system_fence(instruction_)) report(BusEvent::kFenceOfAccess, pointer, type);
  }

  void report_call(CallBase &call) {
    if (auto *copy = dyn_cast<MemTransferInst>(&call)) {
      report(BusEvent::kRead, copy->getRawSource(), copy->getLength());
    }
    if (auto *copy_or_fill = dyn_cast<MemIntrinsic>(&call)) {
      report(BusEvent::kWrite, copy_or_fill->getRawDest(), copy_or_fill->getLength());
    }
    // Neighbouring loads that were merged across a gap. A GPU reads the gap too.
    if (call.getIntrinsicID() == Intrinsic::masked_load) {
      report(BusEvent::kRead, call.getArgOperand(0), call.getType());
    }
    for (const Use &argument : call.args()) {
      if (!call.isByValArgument(argument.getOperandNo())) continue;
      report(BusEvent::kRead, argument, call.getParamByValType(argument.getOperandNo()));
    }
  }

  Instruction &instruction_;
  LaneBuilder builder_;
};

}  // namespace

void add_bus_counting(Module &program) {
  for (Function &function : program) {
    if (function.isDeclaration()) continue;
    forget_memory_effects(function);
    for (Instruction &instruction : instructions(function)) Reporter(instruction).run();
  }
}

}  // namespace hostrpc::cpu
