// Finds the accesses that may be misaligned. The host's processor takes `*(int *)(bytes + 1)`, so
// programs rely on it, and an access's type says nothing of its address.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/KnownBits.h>

#include "common/program/heap.h"
#include "compiler/link/program/steps.h"
#include "compiler/pass/ir/alignment_claims.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

bool allocates(const Function &function) {
  StringRef name = function.getName();
  return name.consume_front(kLibraryPrefix) &&
         is_contained({"malloc", "calloc", "realloc", "aligned_alloc"}, name);
}

// Whether only the stores that name the variable can change it.
bool is_private_pointer(const GlobalVariable &variable) {
  return variable.hasLocalLinkage() && variable.getValueType()->isPointerTy() &&
         all_of(variable.users(), [&](const User *user) {
           const auto *store = dyn_cast<StoreInst>(user);
           return isa<LoadInst>(user) ||
                  (store != nullptr && store->getValueOperand() != &variable &&
                   store->getValueOperand()->getType()->isPointerTy());
         });
}

// The alignment that each pointer has in every run. The analysis follows pointers through calls,
// results and variables whose address is not taken, from the assumption that all are aligned.
class ProvenAlignments {
 public:
  explicit ProvenAlignments(Module &program) : layout_(program.getDataLayout()) {
    for (GlobalVariable &variable : program.globals()) add_variable(variable);
    for (Function &function : program) add_function(function);
    while (!lowered_.empty()) {
      const Node node = lowered_.pop_back_val();
      for (const Node to : flows_.lookup(node)) limit(to, limits_.at(node));
    }
  }

  Align of(const Value *pointer) const {
    return isa<Constant>(pointer) ? known_locally(pointer) : of(Node(pointer, false));
  }

 private:
  // A pointer; or with the flag, what a variable holds or a function returns.
  using Node = PointerIntPair<const Value *, 1, bool>;
  static Node contents(const Value *holder) { return {holder, true}; }

  Align of(Node node) const { return limits_.lookup_or(node, pass::kWidestAccess); }

  Align known_locally(const Value *pointer) const {
    if (isa<UndefValue>(pointer)) return pass::kWidestAccess;
    const unsigned zeros = computeKnownBits(pointer, layout_).countMinTrailingZeros();
    return Align(uint64_t{1} << std::min(zeros, Log2(pass::kWidestAccess)));
  }

  void limit(Node node, Align alignment) {
    if (alignment >= of(node)) return;
    limits_[node] = alignment;
    lowered_.push_back(node);
  }

  void flow(const Value *from, Node to) {
    if (isa<Constant>(from)) return limit(to, known_locally(from));
    flows_[Node(from, false)].push_back(to);
  }

  void add_variable(const GlobalVariable &variable) {
    if (!is_private_pointer(variable)) return limit(contents(&variable), Align());
    flow(variable.getInitializer(), contents(&variable));
    for (const User *user : variable.users()) {
      if (const auto *store = dyn_cast<StoreInst>(user))
        flow(store->getValueOperand(), contents(&variable));
    }
  }

  void add_function(const Function &function) {
    const bool has_known_callers = function.hasLocalLinkage() && !function.hasAddressTaken();
    for (const Argument &parameter : function.args()) {
      if (!parameter.getType()->isPointerTy()) continue;
      const Node node(&parameter, false);
      if (!has_known_callers) {
        limit(node, Align());
        continue;
      }
      for (const User *call : function.users()) flow(call->getOperand(parameter.getArgNo()), node);
    }
    for (const Instruction &instruction : instructions(function)) {
      if (instruction.getType()->isPointerTy()) add_pointer(instruction);
      if (isa<ReturnInst>(instruction) && function.getReturnType()->isPointerTy())
        flow(instruction.getOperand(0), contents(&function));
    }
  }

  void add_pointer(const Instruction &pointer) {
    const Node node(&pointer, false);
    const auto *call = dyn_cast<CallBase>(&pointer);
    const Function *callee = call != nullptr ? call->getCalledFunction() : nullptr;
    if (const auto *address = dyn_cast<GEPOperator>(&pointer)) {
      flow(address->getPointerOperand(), node);
      limit(node, pass::offset_alignment(*address, layout_));
    } else if (isa<PHINode, SelectInst, FreezeInst>(pointer)) {
      for (const Value *choice : pointer.operand_values()) {
        if (choice->getType()->isPointerTy()) flow(choice, node);
      }
    } else if (callee != nullptr && allocates(*callee)) {
      limit(node, Align(Heap::kAlignment));
    } else if (callee != nullptr && !callee->isDeclaration()) {
      flows_[contents(callee)].push_back(node);
    } else if (isa<LoadInst>(pointer) && isa<GlobalVariable>(pointer.getOperand(0))) {
      flows_[contents(pointer.getOperand(0))].push_back(node);
    } else {
      limit(node, known_locally(&pointer));
    }
  }

  const DataLayout &layout_;
  DenseMap<Node, Align> limits_;
  DenseMap<Node, SmallVector<Node, 2>> flows_;
  SmallVector<Node> lowered_;
};

}  // namespace

MaybeAlign likely_alignment(const Instruction &access) {
  const MDNode *likely = access.getMetadata(kLikelyAlignment);
  if (likely == nullptr) return std::nullopt;
  return mdconst::extract<ConstantInt>(likely->getOperand(0))->getAlignValue();
}

void set_alignment(Use &pointer, Align alignment) {
  auto *call = dyn_cast<CallBase>(pointer.getUser());
  if (call == nullptr) return setLoadStoreAlignment(pointer.getUser(), alignment);
  call->addParamAttr(pointer.getOperandNo(),
                     Attribute::getWithAlignment(call->getContext(), alignment));
}

void claim_only_proven_alignment(Module &program) {
  for_each(program, pass::drop_pointer_claims);
  const ProvenAlignments proven(program);
  for (Function &function : program) {
    for (Instruction &access : instructions(function)) {
      if (access.isAtomic()) continue;  // It cannot be split.
      Align likely;
      for (const pass::AlignmentClaim &claim : pass::alignment_claims(access)) {
        const Align certain = proven.of(claim.pointer->get());
        set_alignment(*claim.pointer, std::min(claim.claimed, certain));
        if (certain < claim.needed()) likely = std::max(likely, claim.needed());
      }
      if (likely == 1) continue;
      Constant *bytes = ConstantInt::get(Type::getInt64Ty(program.getContext()), likely.value());
      access.setMetadata(kLikelyAlignment,
                         MDNode::get(program.getContext(), ConstantAsMetadata::get(bytes)));
    }
  }
}

}  // namespace hostrpc::program
