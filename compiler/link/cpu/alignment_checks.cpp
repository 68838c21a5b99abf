// Makes a misaligned access fault, as it does on a GPU. This comes after optimisation, so that the
// checks keep nothing from being inlined, vectorised or held in a register.
#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/DomConditionCache.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Support/KnownBits.h>

#include <set>
#include <tuple>

#include "compiler/link/cpu/steps.h"
#include "compiler/pass/ir/alignment_claims.h"

namespace hostrpc::cpu {

using namespace llvm;
using pass::AlignmentClaim;

namespace {

// The plain loads and stores of one block. A GPU's back end merges those that are neighbours, if
// the first one claims the alignment of them all.
class Neighbours {
 public:
  explicit Neighbours(BasicBlock &block) {
    for (Instruction &instruction : block) {
      if (const std::optional<Place> place = place_of(instruction)) places_.insert(*place);
    }
  }

  uint64_t merged_bytes(Instruction &access, const AlignmentClaim &claim) const {
    const std::optional<Place> place = place_of(access);
    if (!place) return claim.bytes;
    const auto [opcode, base, offset] = *place;
    const auto most = static_cast<int64_t>(std::min(claim.claimed, pass::kWidestAccess).value());
    const Place &last = *std::prev(places_.lower_bound({opcode, base, offset + most}));
    return std::max<uint64_t>(claim.bytes, std::get<int64_t>(last) - offset + 1);
  }

 private:
  using Place = std::tuple<unsigned, const Value *, int64_t>;  // An opcode, a base and an offset.

  static std::optional<Place> place_of(Instruction &access) {
    const Value *pointer = getLoadStorePointerOperand(&access);
    if (pointer == nullptr || access.isVolatile() || access.isAtomic()) return std::nullopt;
    int64_t offset = 0;
    const Value *base = GetPointerBaseWithConstantOffset(pointer, offset, access.getDataLayout());
    return Place{access.getOpcode(), base, offset};
  }

  std::set<Place> places_;
};

// On a GPU, libdevice stores these results itself. The host's libm would take any address.
SmallVector<AlignmentClaim, 2> claims_of_libm(Instruction &instruction) {
  SmallVector<AlignmentClaim, 2> claims;
  auto *call = dyn_cast<CallInst>(&instruction);
  const Function *callee = call != nullptr ? call->getCalledFunction() : nullptr;
  if (callee == nullptr || call->arg_empty() || !find_import(callee->getName())) return claims;
  Type *number = call->getArgOperand(0)->getType();
  if (!number->isFloatingPointTy()) return claims;
  const bool stores_int =
      callee->getName().starts_with("frexp") || callee->getName().starts_with("remquo");
  const uint64_t bytes = stores_int ? sizeof(int) : number->getScalarSizeInBits() / 8;
  for (Use &argument : call->args()) {
    if (argument->getType()->isPointerTy()) claims.push_back({&argument, Align(bytes), bytes});
  }
  return claims;
}

bool is_lanes_registers(const Value *pointer) {
  const auto *cast = dyn_cast<IntToPtrInst>(pointer);
  const auto *call = cast != nullptr ? dyn_cast<CallInst>(cast->getOperand(0)) : nullptr;
  return call != nullptr &&
         find_import(call->getCalledOperand()->getName()) == size_t(Service::kRegisters);
}

struct Check {
  Instruction *access;
  Value *pointer;
  Align alignment;
};

// Leaves out what is known to be aligned, or has been tested on every way to the access.
class CheckPlanner {
 public:
  explicit CheckPlanner(Function &function)
      : layout_(function.getDataLayout()), dominators_(function) {}

  // The checks of a block are in their order.
  std::vector<Check> plan() && {
    for (const DomTreeNode *node : depth_first(dominators_.getRootNode())) {
      BasicBlock &block = *node->getBlock();
      const Neighbours neighbours(block);
      for (Instruction &access : block) {
        for (AlignmentClaim claim :
             concat<AlignmentClaim>(pass::alignment_claims(access), claims_of_libm(access))) {
          claim.bytes = neighbours.merged_bytes(access, claim);
          require(access, *claim.pointer, claim.needed());
        }
      }
      auto *branch = dyn_cast<BranchInst>(block.getTerminator());
      if (branch != nullptr && branch->isConditional()) programs_tests_.registerBranch(branch);
    }
    return std::move(checks_);
  }

 private:
  void require(Instruction &access, Value *pointer, Align alignment) {
    if (alignment == 1) return;
    Value *base = pass::alignment_base(pointer, alignment, layout_);
    // The blocks come in the tree's order, so a check that does not dominate never will again.
    SmallVector<Check, 1> &earlier = checks_of_base_[base];
    while (!earlier.empty() && !dominators_.dominates(earlier.back().access, &access))
      earlier.pop_back();
    if (!earlier.empty() && earlier.back().alignment >= alignment) return;
    if (is_lanes_registers(base) || is_known_aligned(access, base, alignment) ||
        (pointer != base && is_known_aligned(access, pointer, alignment))) {
      return;
    }
    earlier.push_back({&access, base, alignment});
    checks_.push_back(earlier.back());
  }

  bool is_known_aligned(Instruction &access, Value *pointer, Align alignment) const {
    const SimplifyQuery query(layout_, nullptr, &dominators_, nullptr, &access, true, true,
                              &programs_tests_);
    return computeKnownBits(pointer, query).countMinTrailingZeros() >= Log2(alignment);
  }

  const DataLayout &layout_;
  const DominatorTree dominators_;
  DomConditionCache programs_tests_;
  DenseMap<Value *, SmallVector<Check, 1>> checks_of_base_;
  std::vector<Check> checks_;
};

void add_alignment_checks(Function &function) {
  hoist_locals(function);
  const std::vector<Check> checks = CheckPlanner(function).plan();
  if (checks.empty()) return;
  LLVMContext &context = function.getContext();
  BasicBlock *fault = BasicBlock::Create(context, "misaligned", &function);
  LaneBuilder(new UnreachableInst(context, fault)).call_service(Service::kMisaligned);
  // Backwards, so that each split moves few instructions.
  for (const auto &[access, pointer, alignment] : reverse(checks)) {
    BasicBlock *before = access->getParent();
    BasicBlock *rest = before->splitBasicBlock(access);
    before->getTerminator()->eraseFromParent();
    IRBuilder<> builder(before);
    builder.CreateCondBr(pass::create_is_misaligned(builder, pointer, alignment), fault, rest,
                         MDBuilder(context).createUnlikelyBranchWeights());
  }
}

}  // namespace

void add_alignment_checks(Module &program) {
  for_each(program, pass::drop_pointer_claims);
  for (Function &function : program) {
    if (!function.isDeclaration()) add_alignment_checks(function);
  }
}

}  // namespace hostrpc::cpu
