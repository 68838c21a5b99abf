// NVPTX moves a byte at a time where it does not know the alignment. So an access that is likely to
// be aligned tests its address, and keeps the bytes for when it is not.
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>

#include "compiler/link/program/steps.h"
#include "compiler/pass/ir/alignment_claims.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

// Each kind of misaligned access is a function. That keeps the code small, and keeps the optimiser
// from merging the two ways into one that goes by bytes.
class SlowPaths {
 public:
  CallInst *call(IRBuilder<> &builder, Instruction &access) {
    SmallVector<Value *> arguments;
    for (const Use &operand : access.operands()) {
      if (is_passed(operand)) arguments.push_back(operand);
    }
    auto *type = FunctionType::get(
        access.getType(), to_vector(map_range(arguments, std::mem_fn(&Value::getType))), false);
    const auto *known = find_if(functions_, [&](const Function *function) {
      return function->getFunctionType() == type && is_like(function->front().front(), access);
    });
    return builder.CreateCall(known != functions_.end() ? *known : define(*type, access),
                              arguments);
  }

 private:
  // A copy or fill keeps its constants, so that it stays unrolled.
  static bool is_passed(const Use &operand) {
    const auto *call = dyn_cast<CallBase>(operand.getUser());
    return call == nullptr || (call->isArgOperand(&operand) && !isa<ConstantData>(operand));
  }

  static bool is_like(const Instruction &model, const Instruction &access) {
    return model.getOpcode() == access.getOpcode() && model.isVolatile() == access.isVolatile() &&
           equal(model.operands(), access.operands(), [](const Use &ours, const Use &theirs) {
             return is_passed(theirs) ? isa<Argument>(ours) : ours.get() == theirs.get();
           });
  }

  Function *define(FunctionType &type, Instruction &access) {
    // With local linkage, the optimiser would move a load back into the callers.
    Function *function = Function::Create(&type, GlobalValue::ExternalLinkage,
                                          Twine("__hostrpc_misaligned_") + access.getOpcodeName(),
                                          access.getModule());
    for (const auto kind : {Attribute::NoInline, Attribute::Cold, Attribute::NoUnwind})
      function->addFnAttr(kind);
    IRBuilder<> builder(BasicBlock::Create(access.getContext(), "", function));
    Instruction *copy = builder.Insert(access.clone());
    copy->dropUBImplyingAttrsAndMetadata();
    copy->dropUnknownNonDebugMetadata();
    if (auto *call = dyn_cast<CallBase>(copy)) call->setAttributes({});
    Argument *parameter = function->arg_begin();
    for (Use &operand : copy->operands()) {
      if (is_passed(operand)) operand = parameter++;
    }
    for (const pass::AlignmentClaim &claim : pass::alignment_claims(*copy))
      set_alignment(*claim.pointer, Align());
    builder.CreateRet(type.getReturnType()->isVoidTy() ? nullptr : copy);
    return functions_.emplace_back(function);
  }

  SmallVector<Function *> functions_;
};

void guard(Instruction &access, Align likely, SlowPaths &slow_paths) {
  IRBuilder<> builder(&access);
  SmallVector<Value *, 2> tests;
  for (const pass::AlignmentClaim &claim : pass::alignment_claims(access)) {
    if (claim.claimed >= likely) continue;
    Value *base = pass::alignment_base(*claim.pointer, likely, access.getDataLayout());
    tests.push_back(pass::create_is_misaligned(builder, base, likely));
    set_alignment(*claim.pointer, likely);
  }
  if (tests.empty()) return;
  pass::replace_if(
      access, builder.CreateOr(tests),
      [&](IRBuilder<> &branch) { return slow_paths.call(branch, access); },
      MDBuilder(access.getContext()).createUnlikelyBranchWeights());
}

}  // namespace

void guard_likely_aligned_accesses(Module &program) {
  std::vector<std::pair<Instruction *, Align>> accesses;
  for (Function &function : program) {
    for (Instruction &access : instructions(function)) {
      if (const MaybeAlign likely = likely_alignment(access))
        accesses.emplace_back(&access, *likely);
    }
  }
  SlowPaths slow_paths;
  // Backwards, so that each split moves few instructions.
  for (const auto &[access, likely] : reverse(accesses)) guard(*access, likely, slow_paths);
}

}  // namespace hostrpc::program
