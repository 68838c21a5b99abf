// What is special about the calls of <hostrpc/collective.h>.
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "compiler/common/records.h"
#include "compiler/pass/ir/call_graph.h"
#include "compiler/pass/plan/plan.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

SmallVector<CallInst *> team_marks(Module &module) {
  Function *mark = module.getFunction(records::kTeamMark);
  return mark != nullptr ? map_to_vector(mark->users(), CastTo<CallInst>)
                         : SmallVector<CallInst *>();
}

}  // namespace

void record_team_calls(Module &module) {
  for (CallInst *mark : team_marks(module)) {
    for (Instruction &instruction : instructions(*mark->getFunction())) {
      auto *call = dyn_cast<CallInst>(&instruction);
      if (call == nullptr || !call->hasFnAttr(records::kName)) continue;
      const uint64_t team = cast<ConstantInt>(mark->getArgOperand(0))->getZExtValue();
      add_attribute(*call, records::kTeam, std::to_string(team));
      // The optimiser would move or merge a pure function's call, but not a barrier.
      call->addFnAttr(Attribute::NoBuiltin);
      call->setConvergent();
      mark->eraseFromParent();
      break;
    }
  }
}

void refuse_device_functions_for_teams(Module &program, Diagnostics &diagnostics) {
  SmallVector<CallInst *> calls = team_marks(program);
  // Another file may have defined what the front end took for the host's.
  for (Function &function :
       make_filter_range(program, std::not_fn(std::mem_fn(&Function::isDeclaration)))) {
    for (CallBase *call : direct_calls(function)) {
      if (call->hasFnAttr(records::kTeam)) calls.push_back(cast<CallInst>(call));
    }
  }
  for (const CallInst *call : calls) {
    diagnostics.error(*call,
                      "warp_call and block_call take a host function, and this one runs on the "
                      "device; call it directly");
  }
}

std::string team_refusal(const Callee &callee) {
  if (callee.team == 0) return "";
  if (callee.runs_on_device)
    return "it runs on the device, so it takes no warp_call or block_call; call it directly";
  if (callee.first_operand != 0 || callee.signature.result.size > sizeof(uint64_t)) {
    return "warp_call and block_call return at most eight bytes, of a type that is plain to copy; "
           "have the function fill a buffer";
  }
  return "";
}

}  // namespace hostrpc::pass
