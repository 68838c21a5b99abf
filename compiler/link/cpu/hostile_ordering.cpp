// Makes a program report each release and acquire to hostile mode. This comes before the host's
// optimiser, which knows nothing of PTX's scopes and would merge fences that differ in them.
#include <llvm/IR/InstIterator.h>

#include "compiler/link/cpu/steps.h"

namespace hostrpc::cpu {

using namespace llvm;

namespace {

bool calls_service(const CallInst &call, Service service) {
  return call.getCalledOperand()->getName() == StringRef(kImports[static_cast<size_t>(service)]);
}

// Of a warp's operations only __syncwarp orders memory.
PtxOrdering ordering_with_barriers(const Instruction &instruction) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  if (!call) return ptx_ordering(instruction);
  if (calls_service(*call, Service::kBarrier)) return {true, true, Scope::kBlock};
  if (calls_service(*call, Service::kWarp) &&
      cast<ConstantInt>(call->getArgOperand(0))->equalsInt(static_cast<int>(WarpOp::kSync))) {
    return {true, true, Scope::kWarp};
  }
  return {};
}

void report_ordering(Instruction *before, Service service, Scope scope) {
  LaneBuilder builder(before);
  builder.call_service(service, {builder.word(scope)});
}

}  // namespace

void add_hostile_ordering(Module &program) {
  for (Function &function : program) {
    if (function.isDeclaration()) continue;
    forget_memory_effects(function);
    for (Instruction &instruction : make_early_inc_range(instructions(function))) {
      const auto [releases, acquires, scope] = ordering_with_barriers(instruction);
      // What a fence acquires, it also releases.
      Instruction *acquire_before =
          isa<FenceInst>(instruction) ? &instruction : instruction.getNextNode();
      if (acquires) report_ordering(acquire_before, Service::kHostileAcquire, scope);
      if (releases) report_ordering(&instruction, Service::kHostileRelease, scope);
    }
  }
}

}  // namespace hostrpc::cpu
