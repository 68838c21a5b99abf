// The functions of device-rt/program/openmp/gpu.h, and the place of the team's state.
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include "compiler/link/program/threads.h"
#include "compiler/pass/ir/call_graph.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

Value *emit_for_nvidia(IRBuilder<> &builder, StringRef name, CallBase &call) {
  if (name == "block") return builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_ctaid_x, {});
  if (name == "lane") return builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_tid_x, {});
  if (name == "threads_in_step") return builder.getInt32(1);
  if (name == "sleep")
    return builder.CreateIntrinsic(Intrinsic::nvvm_nanosleep, {call.getArgOperand(0)});
  // The aligned form would need a warp's lanes to be at one instruction.
  return builder.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_all, {builder.getInt32(0)});
}

Value *emit_for_amd(IRBuilder<> &builder, StringRef name, bool shares_waves) {
  constexpr uint32_t kSleepSteps = 2;  // Of 64 cycles. The instruction takes only a constant.
  if (name == "block") return builder.CreateIntrinsic(Intrinsic::amdgcn_workgroup_id_x, {});
  if (name == "lane") return builder.CreateIntrinsic(Intrinsic::amdgcn_workitem_id_x, {});
  if (name == "threads_in_step") {
    return shares_waves ? builder.CreateIntrinsic(Intrinsic::amdgcn_wavefrontsize, {})
                        : static_cast<Value *>(builder.getInt32(1));
  }
  if (name == "sleep")
    return builder.CreateIntrinsic(Intrinsic::amdgcn_s_sleep, {builder.getInt32(kSleepSteps)});
  const SyncScope::ID block = builder.getContext().getOrInsertSyncScopeID("workgroup");
  builder.CreateFence(AtomicOrdering::Release, block);
  builder.CreateIntrinsic(Intrinsic::amdgcn_s_barrier, {});
  return builder.CreateFence(AtomicOrdering::Acquire, block);
}

void keep_team_on_device(Module &program) {
  GlobalVariable *team = program.getNamedGlobal("__hostrpc_team");
  if (team == nullptr) return;
  auto *moved = new GlobalVariable(program, team->getValueType(), false,
                                   GlobalValue::InternalLinkage, team->getInitializer(), "",
                                   nullptr, GlobalValue::NotThreadLocal, kGlobalSpace);
  moved->setAlignment(team->getAlign());
  moved->takeName(team);
  team->replaceAllUsesWith(ConstantExpr::getAddrSpaceCast(moved, team->getType()));
  team->eraseFromParent();
}

}  // namespace

SyncScope::ID device_scope(LLVMContext &context, bool is_amd) {
  return context.getOrInsertSyncScopeID(is_amd ? "agent" : "device");
}

void lower_gpu_primitives(Module &program, const ThreadNeeds &needs, bool is_amd) {
  keep_team_on_device(program);
  const uint32_t lanes = needs.block_threads != 0 ? kBlockLanes / needs.block_threads : 1;
  for (Function &function : make_early_inc_range(program)) {
    StringRef name = function.getName();
    if (!name.consume_front("__hostrpc_gpu_")) continue;
    for (CallBase *call : pass::direct_calls(function)) {
      IRBuilder<> builder(call);
      Value *result = nullptr;
      if (name == "lane_bits") {
        result = builder.getInt32(Log2_32(lanes));
      } else if (name == "fence") {
        builder.CreateFence(AtomicOrdering::AcquireRelease,
                            device_scope(program.getContext(), is_amd));
      } else {
        result = is_amd ? emit_for_amd(builder, name, lanes == 1)
                        : emit_for_nvidia(builder, name, *call);
      }
      replace_instruction(*call, call->use_empty() ? nullptr : result);
    }
    function.eraseFromParent();
  }
}

}  // namespace hostrpc::program
