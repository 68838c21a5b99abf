// The pass's view of AMD GPUs, and of what HIP's headers put into a program.
#include <hostrpc/image.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/Support/AMDGPUAddrSpace.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/common/records.h"
#include "compiler/pass/ir/building.h"
#include "compiler/pass/ir/call_graph.h"
#include "compiler/pass/ir/names.h"
#include "compiler/pass/ir/target.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

// The headers' definitions are weak, so that a program can bring its own.
Function *headers_definition(Module &program, StringRef name) {
  Function *function = program.getFunction(name);
  return function != nullptr && function->hasWeakAnyLinkage() ? function : nullptr;
}

Value *load_stderr(IRBuilder<> &builder) {
  Module &program = *builder.GetInsertBlock()->getModule();
  Value *stream = program.getOrInsertGlobal("stderr", builder.getPtrTy(), [&] {
    return new GlobalVariable(program, builder.getPtrTy(), false, GlobalValue::ExternalLinkage,
                              nullptr, "stderr", nullptr, GlobalValue::NotThreadLocal,
                              AMDGPUAS::GLOBAL_ADDRESS);
  });
  return builder.CreateLoad(builder.getPtrTy(), stream);
}

// HIP prints the message through its hostcall buffer, which needs PCIe atomics and would overtake
// the thread's earlier output. At the call, the texts are still constants.
void forward_assertions(Module &program) {
  Function *handler = headers_definition(program, "__assert_fail");
  if (handler == nullptr) return;
  for (CallBase *call : direct_calls(*handler)) {
    IRBuilder<> builder(call);
    PointerType *pointer = builder.getPtrTy();
    Value *format = builder.CreateGlobalString("%s:%u: %s: Device-side assertion `%s' failed.\n",
                                               "assertion", AMDGPUAS::CONSTANT_ADDRESS);
    CallInst *print = builder.CreateCall(
        program.getOrInsertFunction(
            "fprintf", FunctionType::get(builder.getInt32Ty(), {pointer, pointer}, true)),
        {load_stderr(builder), to_generic(builder, format), call->getArgOperand(1),
         call->getArgOperand(2), call->getArgOperand(3), call->getArgOperand(0)});
    add_attribute(*print, records::kName, "assert");
    add_attribute(*print, kForAssertion);
    // With its result used, the call waits, and no kernel needs a receipt for its sake.
    builder.CreateFreeze(print);
    builder.CreateIntrinsic(Intrinsic::trap, {});
    call->eraseFromParent();
  }
}

// HIP 5's headers call __atomic_work_item_fence for every fence, and later device libraries do not
// define it.
void define_work_item_fence(Module &program) {
  Function *fence = program.getFunction("__atomic_work_item_fence");
  if (fence == nullptr || !fence->isDeclaration()) return;
  LLVMContext &context = program.getContext();
  IRBuilder<> builder(BasicBlock::Create(context, "", fence));
  const auto fence_at = [&](StringRef scope) {
    IRBuilder<> branch(BasicBlock::Create(context, scope, fence));
    branch.CreateFence(AtomicOrdering::SequentiallyConsistent,
                       context.getOrInsertSyncScopeID(scope));
    return branch.CreateRetVoid()->getParent();
  };
  SwitchInst *choice = builder.CreateSwitch(fence->getArg(2), fence_at(""));
  choice->addCase(builder.getInt32(1), fence_at("workgroup"));
  choice->addCase(builder.getInt32(2), fence_at("agent"));
  // Inlining drops the other scopes, which would make every barrier look like a release to the
  // host.
  for (CallBase *call : direct_calls(*fence)) {
    InlineFunctionInfo inlined;
    std::ignore = InlineFunction(*call, inlined);
  }
}

// Without optimisation, clang reaches each local variable through a cast of its address.
void access_locals_directly(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    auto *cast = dyn_cast<AddrSpaceCastInst>(&instruction);
    if (cast == nullptr || !isa<AllocaInst>(cast->getOperand(0))) continue;
    cast->replaceUsesWithIf(cast->getOperand(0), [](const Use &use) {
      return isa<LoadInst>(use.getUser()) ||
             (isa<StoreInst>(use.getUser()) &&
              use.getOperandNo() == StoreInst::getPointerOperandIndex());
    });
    if (cast->use_empty()) cast->eraseFromParent();
  }
}

void prepare_for_amdgpu(Module &program) {
  forward_assertions(program);
  define_work_item_fence(program);
  // The link supplies malloc and free again, also for the functions of the C library that allocate.
  for (const StringRef name : {"malloc", "free"}) {
    if (Function *function = headers_definition(program, name)) {
      function->deleteBody();
      function->setComdat(nullptr);
    }
  }
  for_each(program, access_locals_directly);
}

// The array is the last thing in the group segment, whose size the dispatch packet has.
Value *rest_of_group_segment(IRBuilder<> &builder, GlobalVariable &array) {
  constexpr unsigned kGroupSegmentSize = 28;  // In hsa_kernel_dispatch_packet_t.
  Value *packet = builder.CreateIntrinsic(Intrinsic::amdgcn_dispatch_ptr, {});
  Value *end = builder.CreateLoad(
      builder.getInt32Ty(),
      builder.CreateConstInBoundsGEP1_32(builder.getInt8Ty(), packet, kGroupSegmentSize));
  return builder.CreateBinaryIntrinsic(Intrinsic::usub_sat, end,
                                       builder.CreatePtrToInt(&array, builder.getInt32Ty()));
}

}  // namespace

constexpr DeviceTarget kAmdGpuTarget{
    .name = "amdgpu",
    .global_space = AMDGPUAS::GLOBAL_ADDRESS,
    .shared_space = AMDGPUAS::LOCAL_ADDRESS,
    .constant_space = AMDGPUAS::CONSTANT_ADDRESS,
    .needs = Image::kPackedLists,
    .provides = [](StringRef name) { return name == "malloc" || name == "free"; },
    .prepare = prepare_for_amdgpu,
    .dynamic_shared_bytes = rest_of_group_segment};

}  // namespace hostrpc::pass
