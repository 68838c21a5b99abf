#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/Regex.h>

#include "compiler/frontend/nvcc/passes.h"

namespace hostrpc::frontend {
namespace {

using namespace llvm;

void replace_by_intrinsic(Instruction &old, Intrinsic::ID id, ArrayRef<Value *> operands) {
  old.replaceAllUsesWith(IRBuilder<>(&old).CreateIntrinsic(id, operands));
  old.eraseFromParent();
}

// ptxas fuses only the instructions that name no rounding. Its --fmad would hold for a whole link.
std::string with_rounding(std::string ptx) {
  static const Regex unrounded(R"((^|[^[:alnum:]_.])(add|sub|mul)((\.ftz|\.sat)*\.b?f[136]))");
  while (unrounded.match(ptx)) ptx = unrounded.sub(R"(\1\2.rn\3)", ptx);
  return ptx;
}

void adjust_assembly(CallBase &call, const InlineAsm &code, const Numerics &numerics) {
  std::string ptx = code.getAsmString().str();
  // clang's __ldcg and __ldcs are not volatile as nvcc's are, and would be moved across stores.
  const bool is_hinted_load = StringRef(ptx).starts_with("ld.global.c");
  if (is_hinted_load) call.removeFnAttr(Attribute::Memory);
  if (!numerics.fuses_multiply_add) ptx = with_rounding(std::move(ptx));
  call.setCalledOperand(InlineAsm::get(code.getFunctionType(), ptx, code.getConstraintString(),
                                       code.hasSideEffects() || is_hinted_load));
}

// clang never tells libdevice to take roots precisely.
void adjust_root(IntrinsicInst &call, const Numerics &numerics) {
  const Intrinsic::ID id = call.getIntrinsicID();
  if (!numerics.takes_roots_precisely) {
    if (id == Intrinsic::sqrt && call.getType()->isFloatTy()) call.setHasApproxFunc(true);
  } else if (id == Intrinsic::nvvm_sqrt_approx_f) {
    replace_by_intrinsic(call, Intrinsic::nvvm_sqrt_rn_f, call.getArgOperand(0));
  } else if (id == Intrinsic::nvvm_sqrt_approx_ftz_f) {
    replace_by_intrinsic(call, Intrinsic::nvvm_sqrt_rn_ftz_f, call.getArgOperand(0));
  }
}

void adjust_before_optimising(Instruction &instruction, const Numerics &numerics) {
  // libdevice's arithmetic has no such mark, which a link with an unfused file would need.
  if (is_contained({Instruction::FAdd, Instruction::FSub, Instruction::FMul},
                   instruction.getOpcode()))
    instruction.setHasAllowContract(
        instruction.hasAllowContract() ||
        (numerics.fuses_multiply_add && instruction.getFunction()->getName().starts_with("__nv_")));
  auto *call = dyn_cast<CallBase>(&instruction);
  if (call == nullptr) return;
  if (const auto *code = dyn_cast<InlineAsm>(call->getCalledOperand())) {
    adjust_assembly(*call, *code, numerics);
  } else if (auto *intrinsic = dyn_cast<IntrinsicInst>(call)) {
    adjust_root(*intrinsic, numerics);
  }
}

// After optimising, so that constants have been divided exactly, and a reciprocal shows as one.
void adjust_division(Instruction &division, const Numerics &numerics) {
  using namespace PatternMatch;
  if (division.getOpcode() != Instruction::FDiv || !division.getType()->isFloatTy()) return;
  Value *dividend = division.getOperand(0);
  Value *divisor = division.getOperand(1);
  const bool is_reciprocal = match(dividend, m_FPOne());
  const bool flushes = numerics.flushes_denormals;
  if (numerics.divides_precisely) {
    // The back end would make one instruction of this and an approximate root.
    if (is_reciprocal && !numerics.takes_roots_precisely) {
      replace_by_intrinsic(
          division, flushes ? Intrinsic::nvvm_rcp_rn_ftz_f : Intrinsic::nvvm_rcp_rn_f, divisor);
    }
  } else if (is_reciprocal || numerics.uses_fast_math) {
    division.setHasApproxFunc(true);
  } else {
    replace_by_intrinsic(division,
                         flushes ? Intrinsic::nvvm_div_full_ftz : Intrinsic::nvvm_div_full,
                         {dividend, divisor});
  }
}

// The link keeps one copy of an inline function, which might be from a file with other settings.
void keep_inline_functions_private(Module &module) {
  for (Function &function : module) {
    if (!function.hasLinkOnceLinkage() || function.hasKernelCallingConv()) continue;
    function.setLinkage(GlobalValue::InternalLinkage);
    function.setComdat(nullptr);
  }
}

struct NumericsPass : PassInfoMixin<NumericsPass> {
  PreservedAnalyses run(Module &module, ModuleAnalysisManager & /*analyses*/) const {
    for (Function &function : module) {
      for (Instruction &instruction : make_early_inc_range(instructions(function)))
        (is_last ? adjust_division : adjust_before_optimising)(instruction, numerics);
    }
    if (!is_last) return PreservedAnalyses::none();
    if (numerics != Numerics()) keep_inline_functions_private(module);
    // libdevice has read this flag by now, and the link would refuse files that differ in it.
    module.setModuleFlag(Module::Override, "nvvm-reflect-ftz", 0U);
    return PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }

  Numerics numerics;
  bool is_last;
};

}  // namespace

void apply_numerics_in_pipeline(PassBuilder &builder, const Numerics &numerics) {
  builder.registerPipelineStartEPCallback(
      [numerics](ModulePassManager &passes, OptimizationLevel /*level*/) {
        passes.addPass(NumericsPass{{}, numerics, false});
      });
  builder.registerOptimizerLastEPCallback([numerics](ModulePassManager &passes,
                                                     OptimizationLevel /*level*/,
                                                     ThinOrFullLTOPhase /*phase*/) {
    passes.addPass(NumericsPass{{}, numerics, true});
  });
}

}  // namespace hostrpc::frontend
