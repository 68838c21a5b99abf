#include "compiler/summary/marked_copy.h"

#include <llvm/Analysis/InlineCost.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Scalar/InstSimplifyPass.h>
#include <llvm/Transforms/Scalar/JumpThreading.h>
#include <llvm/Transforms/Scalar/LowerExpectIntrinsic.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>

#include "compiler/summary/closure.h"
#include "compiler/summary/known_calls.h"

namespace hostrpc::summary {

using namespace llvm;

namespace {

constexpr StringLiteral kMarker = "hostrpc.access";
constexpr size_t kLargestMarked = 5'000;  // In instructions.
constexpr unsigned kDeepestInlined = 4;
constexpr unsigned kDeepestWidened = 6;

// The closure has left the large callees alone.
void inline_large_callees(Function &function) {
  size_t size = function.getInstructionCount();
  for (unsigned depth = 0; depth < kDeepestInlined; ++depth) {
    SmallVector<WeakVH> calls;
    for (Instruction &instruction : instructions(function)) {
      if (isa<CallBase>(instruction)) calls.emplace_back(&instruction);
    }
    for (const WeakVH &handle : calls) {
      auto *call = cast_or_null<CallBase>(handle);
      Function *callee = call != nullptr ? call->getCalledFunction() : nullptr;
      if (callee == nullptr || callee->isDeclaration() || callee->hasFnAttribute(kReplaceable) ||
          size + callee->getInstructionCount() > kLargestMarked ||
          !isInlineViable(*callee).isSuccess())
        continue;
      InlineFunctionInfo info;
      if (InlineFunction(*call, info, false, nullptr, false).isSuccess())
        size += callee->getInstructionCount();
    }
  }
}

// Their members can then become values, even if the function changes them.
void copy_structs_on_stack(Function &function) {
  IRBuilder<> builder(&function.getEntryBlock().front());
  for (Argument &argument : function.args()) {
    if (!argument.hasByValAttr()) continue;
    AllocaInst *copy = builder.CreateAlloca(argument.getParamByValType());
    argument.replaceAllUsesWith(copy);
    builder.CreateMemCpy(copy, copy->getAlign(), &argument, argument.getParamAlign(),
                         function.getDataLayout().getTypeAllocSize(copy->getAllocatedType()));
  }
}

// Signed arithmetic does not overflow, so it may as well be done in the wider type. ScalarEvolution
// forgets that for all but a few indices.
Value *widened(Value *value, Type *type, IRBuilder<> &builder, unsigned depth) {
  auto *operation = dyn_cast<OverflowingBinaryOperator>(value);
  if (operation == nullptr || !operation->hasNoSignedWrap() || depth == kDeepestWidened ||
      operation->getOpcode() == Instruction::Shl)
    return builder.CreateSExt(value, type);
  Value *left = widened(operation->getOperand(0), type, builder, depth + 1);
  Value *right = widened(operation->getOperand(1), type, builder, depth + 1);
  return builder.CreateBinOp(static_cast<Instruction::BinaryOps>(operation->getOpcode()), left,
                             right);
}

void widen_indices(Function &function) {
  for (Instruction &instruction : instructions(function)) {
    if (!isa<SExtInst>(instruction)) continue;
    IRBuilder<> builder(&instruction);
    instruction.replaceAllUsesWith(
        widened(instruction.getOperand(0), instruction.getType(), builder, 0));
  }
}

// An iterator's != is the negation of its ==, which ScalarEvolution does not see through.
void invert_negated_comparisons(Function &function) {
  using namespace PatternMatch;
  for (Instruction &instruction : instructions(function)) {
    CmpPredicate predicate;
    Value *left = nullptr;
    Value *right = nullptr;
    if (!match(&instruction, m_Not(m_ICmp(predicate, m_Value(left), m_Value(right))))) continue;
    instruction.replaceAllUsesWith(
        IRBuilder<>(&instruction).CreateICmp(CmpInst::getInversePredicate(predicate), left, right));
  }
}

// The optimiser may leave out what would only write padding, or bytes that were never set.
bool may_be_unset(const Value *stored) {
  const auto *choice = dyn_cast<PHINode>(stored);
  return stored->getType()->isAggregateType() || isa<UndefValue>(stored) ||
         (choice != nullptr && any_of(choice->incoming_values(), IsaPred<UndefValue>));
}

// The assignment of a struct is a copy of a constant length.
bool may_be_unset(const MemTransferInst &copy) {
  return isa<Constant>(copy.getLength()) ||
         !isa<Argument, GlobalVariable, LoadInst>(getUnderlyingObject(copy.getRawSource()));
}

class Marking {
 public:
  Marking(Instruction &instruction, const contracts::ContractSet &side_files)
      : instruction_(instruction), side_files_(side_files), builder_(&instruction) {}

  void run() {
    if (auto *load = dyn_cast<LoadInst>(&instruction_)) {
      mark(load->getPointerOperand(), size_of(load->getType()), Marker::kReads);
    } else if (auto *store = dyn_cast<StoreInst>(&instruction_)) {
      const Value *value = store->getValueOperand();
      mark(store->getPointerOperand(), size_of(value->getType()),
           may_be_unset(value) ? Marker::kWrites : kFills);
    } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction_)) {
      mark(instruction_.getOperand(0), size_of(instruction_.getOperand(1)->getType()), kChanges);
    } else if (auto *block = dyn_cast<MemIntrinsic>(&instruction_)) {
      const auto *copy = dyn_cast<MemTransferInst>(block);
      take_operand(0, block->getLength(),
                   copy != nullptr && may_be_unset(*copy) ? Marker::kWrites : kFills);
      if (copy != nullptr) take_operand(1, block->getLength(), kCopies);
    } else if (auto *call = dyn_cast<CallBase>(&instruction_)) {
      mark_call(*call);
    }
    // Another thread may have written in between.
    if (instruction_.isAtomic() || instruction_.isVolatile()) mark_write_anywhere();
  }

 private:
  static constexpr unsigned kCopies = Marker::kReads | Marker::kCopies;
  static constexpr unsigned kFills = Marker::kWrites | Marker::kWritesAll;
  static constexpr unsigned kChanges = kCopies | Marker::kWrites;

  Value *size_of(Type *type) {
    return builder_.getInt64(instruction_.getDataLayout().getTypeStoreSize(type));
  }

  Value *nowhere() {
    return instruction_.getModule()->getOrInsertGlobal("hostrpc.marked", builder_.getInt8Ty());
  }

  // A marker may change any memory, so no value is carried across a call that has lost a pointer.
  bool mark(Value *pointer, Value *size, unsigned flags) {
    if (pointer->getType() != builder_.getPtrTy()) {
      mark_write_anywhere();
      return false;
    }
    if (isa<AllocaInst>(getUnderlyingObject(pointer))) return false;
    const FunctionCallee marker = instruction_.getModule()->getOrInsertFunction(
        kMarker, builder_.getVoidTy(), builder_.getPtrTy(), builder_.getInt64Ty(),
        builder_.getInt8Ty());
    CallInst *call = builder_.CreateCall(
        marker, {pointer, builder_.CreateZExtOrTrunc(size, builder_.getInt64Ty()),
                 builder_.getInt8(flags)});
    call->setDoesNotThrow();
    call->addFnAttr(Attribute::WillReturn);
    return true;
  }

  void mark_write_anywhere() {
    mark(nowhere(), builder_.getInt64(0), Marker::kWrites | Marker::kUnsized | Marker::kAnywhere);
  }

  void take_operand(unsigned operand, Value *size, unsigned flags) {
    if (mark(instruction_.getOperand(operand), size, flags))
      instruction_.setOperand(operand, nowhere());
  }

  // A callee's types are not known, so its integers are taken as unsigned, which makes a sum or a
  // product no smaller.
  Value *value_of(const contracts::Expression &count, const contracts::Entry &entry) {
    using Form = contracts::Expression::Form;
    if (count.form == Form::kNumber) return builder_.getInt64(count.term.operand);
    const auto named = std::ranges::find(entry.parameters, count.name, &contracts::Parameter::name);
    if (count.form == Form::kName && named != entry.parameters.end()) {
      Value *value = instruction_.getOperand(named - entry.parameters.begin());
      return value->getType()->isIntegerTy()
                 ? builder_.CreateZExtOrTrunc(value, builder_.getInt64Ty())
                 : nullptr;
    }
    if (count.form != Form::kOperation ||
        !is_contained({Term::kAdd, Term::kMultiply}, count.term.op))
      return nullptr;
    Value *left = value_of(count.operands[0], entry);
    Value *right = value_of(count.operands[1], entry);
    if (left == nullptr || right == nullptr) return nullptr;
    return count.term.op == Term::kAdd ? builder_.CreateAdd(left, right)
                                       : builder_.CreateMul(left, right);
  }

  // Nor are its elements' sizes known, so a count must be of bytes or characters.
  Value *size_by_contract(const contracts::Entry &entry, size_t operand) {
    using enum contracts::Verb;
    if (operand >= entry.parameters.size()) return nullptr;
    const contracts::Clause &clause = entry.parameters[operand].clause;
    if (clause.counts.empty()) return nullptr;
    const std::optional<contracts::Expression> &count = clause.counts[0].value;
    const bool is_of_bytes =
        is_contained({kString, kOutString}, clause.verb) ||
        (is_contained({kIn, kInOut, kOut}, clause.verb) && clause.counts[0].in_bytes);
    return is_of_bytes && count ? value_of(*count, entry) : nullptr;
  }

  void mark_call(CallBase &call) {
    const auto *intrinsic = dyn_cast<IntrinsicInst>(&call);
    if (intrinsic != nullptr && (intrinsic->isAssumeLikeIntrinsic() || call.doesNotAccessMemory()))
      return;
    const KnownCall known = describe_call(call, side_files_);
    const Function *callee = call.getCalledFunction();
    if (known.is_unseen || !callee->isDeclaration() || is_contained(known.roles, Role::kNode) ||
        is_contained(known.roles, Role::kList))
      mark_write_anywhere();
    const bool may_yield_pointer = call.getType()->isPointerTy() && !call.use_empty();
    for (const auto [operand, role] : enumerate(known.roles)) {
      Value *pointer = call.getArgOperand(operand);
      if (!pointer->getType()->isPtrOrPtrVectorTy()) continue;
      const bool only_reads = role == Role::kRead || role == Role::kBytesRead;
      Value *size = known.entry != nullptr && !may_yield_pointer && !call.hasStructRetAttr()
                        ? size_by_contract(*known.entry, operand)
                        : nullptr;
      if (call.isByValArgument(operand))
        take_operand(operand, size_of(call.getParamByValType(operand)), kCopies);
      else if (size != nullptr)
        take_operand(operand, size, only_reads ? kCopies : kChanges);
      else if (!only_reads && role != Role::kStream && role != Role::kValue)
        mark(pointer, builder_.getInt64(0), kChanges | Marker::kUnsized);
    }
  }

  Instruction &instruction_;
  const contracts::ContractSet &side_files_;
  IRBuilder<> builder_;
};

}  // namespace

std::optional<Marker> Marker::of(Value &value) {
  auto *call = dyn_cast<CallInst>(&value);
  if (call == nullptr || call->getCalledOperand()->getName() != kMarker) return std::nullopt;
  return Marker{call};
}

ScratchFunction::ScratchFunction(Function &original) {
  ValueToValueMapTy copies;
  function_ = CloneFunction(&original, copies);
  PassBuilder().registerFunctionAnalyses(analyses_);
  analyses_.registerPass([&] { return ModuleAnalysisManagerFunctionProxy(module_analyses_); });
}

ScratchFunction::~ScratchFunction() {
  analyses_.clear();
  function_->eraseFromParent();
}

bool mark_and_simplify(ScratchFunction &copy, const contracts::ContractSet &side_files) {
  Function &function = copy.function();
  if (function.getInstructionCount() > kLargestMarked) return false;
  inline_large_callees(function);
  if (function.callsFunctionThatReturnsTwice()) return false;
  copy_structs_on_stack(function);
  SROAPass(SROAOptions::ModifyCFG).run(function, copy.analyses());
  copy.analyses().clear();
  for (Instruction *instruction : to_vector(make_pointer_range(instructions(function))))
    Marking(*instruction, side_files).run();
  widen_indices(function);
  invert_negated_comparisons(function);

  FunctionPassManager passes;
  passes.addPass(LowerExpectIntrinsicPass());
  passes.addPass(InstSimplifyPass());
  passes.addPass(SimplifyCFGPass());
  passes.addPass(JumpThreadingPass());
  passes.addPass(InstSimplifyPass());
  passes.addPass(SimplifyCFGPass());
  passes.addPass(LoopSimplifyPass());
  passes.run(function, copy.analyses());
  return true;
}

}  // namespace hostrpc::summary
