#include "compiler/summary/closure.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/InlineCost.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/summary/known_calls.h"
#include "compiler/summary/marks.h"

namespace hostrpc::summary {

using namespace llvm;

namespace {

// In instructions.
constexpr size_t kMostWorkForFunction = 50'000;  // Those that are read, and those inlined.
constexpr size_t kLargestInlined = 400;
constexpr size_t kMostInlinedInto = 4'000;

constexpr unsigned kDeepestCall = 100;
// Each round finds the calls through pointers whose targets the last one has shown.
constexpr unsigned kInliningRounds = 3;

struct Materializer final : ValueMaterializer {
  explicit Materializer(function_ref<Value *(GlobalValue &)> declare) : declare(declare) {}

  Value *materialize(Value *value) override {
    auto *used = dyn_cast<GlobalValue>(value);
    return used != nullptr ? declare(*used) : nullptr;
  }

  function_ref<Value *(GlobalValue &)> declare;
};

// A reference to an over-aligned type lets the compiler use wider accesses than the source has.
// Inlining would lose that.
void assume_alignments(Function &function) {
  IRBuilder<> builder(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  for (Argument &argument : function.args()) {
    if (!argument.getType()->isPointerTy()) continue;
    const uint64_t alignment = argument.getParamAlign().valueOrOne().value();
    if (alignment > sizeof(void *))
      builder.CreateAlignmentAssumption(function.getDataLayout(), &argument, alignment);
  }
}

}  // namespace

Closure::Closure(HostSymbols &symbols, LLVMContext &context)
    : symbols_(symbols), module_("hostrpc-closure", context) {
  analyses_.registerPass([] { return AssumptionAnalysis(); });
  analyses_.registerPass([] { return DominatorTreeAnalysis(); });
  analyses_.registerPass([] { return PassInstrumentationAnalysis(); });
  analyses_.registerPass([] { return TargetIRAnalysis(); });
}

Function *Closure::add(StringRef symbol) {
  const Definition source = symbols_.function(symbol);
  if (source.function == nullptr) return nullptr;
  module_.setDataLayout(source.function->getDataLayout());
  Function *function = declare(source);
  budget_ = kMostWorkForFunction;
  define(*function, 0);
  return function->isDeclaration() ? nullptr : function;
}

Function *Closure::declare(Definition source) {
  Function *&function = functions_[{source.function, source.is_replaceable}];
  if (function != nullptr) return function;
  function = Function::Create(source.function->getFunctionType(), GlobalValue::ExternalLinkage, "",
                              module_);
  function->addFnAttr(kProgramsOwn);
  unread_[function] = source;
  return function;
}

// Only what a library may define, or a contract may name, has a name here.
Value *Closure::declare_used(GlobalValue &used) {
  if (auto *variable = dyn_cast<GlobalVariable>(&used)) return declare_variable(*variable);
  auto *type = dyn_cast<FunctionType>(used.getValueType());
  if (type == nullptr) return module_.getOrInsertGlobal("hostrpc.alias", used.getValueType());
  const StringRef symbol = GlobalValue::dropLLVMManglingEscape(used.getName());
  if (!is_known_without_code(symbol)) {
    if (const Definition source = symbols_.function(used); source.function != nullptr)
      return declare(source);
  }
  Value *callee = module_.getOrInsertFunction(symbol, type).getCallee();
  if (symbols_.is_programs(symbol)) cast<Function>(callee)->addFnAttr(kProgramsOwn);
  return callee;
}

GlobalVariable *Closure::declare_variable(GlobalVariable &source) {
  GlobalVariable *&variable =
      source.hasAttribute(kLocal) ? local_variables_[&source] : other_variables_[source.getName()];
  if (variable != nullptr) return variable;
  variable = new GlobalVariable(
      module_, source.getValueType(), source.isConstant(), GlobalValue::ExternalLinkage,
      source.hasInitializer() ? source.getInitializer() : nullptr, "@" + source.getName());
  if (symbols_.is_shadow(source)) {
    variable->addAttribute(kShadow, source.getName());
  } else if (symbols_.is_used_by_name(source) ||
             (is_library_state(source.getName()) && !source.hasAttribute(kLocal))) {
    variable->addAttribute(kByName);
  }
  return variable;
}

void Closure::define(Function &function, unsigned depth) {
  const Definition source = unread_.lookup(&function);
  if (source.function == nullptr || budget_ == 0 || depth > kDeepestCall) return;
  unread_.erase(&function);
  if (!copy_body(*source.function, function)) return;
  promote_variables(function);
  for (unsigned round = 0; round < kInliningRounds && inline_callees(function, depth); ++round)
    promote_variables(function);
  if (source.is_replaceable) {
    function.addFnAttr(kReplaceable);
  } else if (function.getInstructionCount() <= kLargestInlined &&
             isInlineViable(function).isSuccess()) {
    inlinable_.insert(&function);
  }
}

bool Closure::copy_body(Function &source, Function &function) {
  if (errorToBool(source.materialize()) || source.hasFnAttribute(Attribute::Naked) ||
      source.getInstructionCount() > kMostWorkForFunction)
    return false;
  budget_ -= std::min<size_t>(budget_, source.getInstructionCount());
  ValueToValueMapTy copies;
  for (auto [from, to] : zip(source.args(), function.args())) copies[&from] = &to;
  const auto declare = [&](GlobalValue &used) { return declare_used(used); };
  Materializer materializer(declare);
  SmallVector<ReturnInst *> returns;
  CloneFunctionInto(&function, &source, copies, CloneFunctionChangeType::DifferentModule, returns,
                    "", nullptr, nullptr, &materializer);
  assume_alignments(function);
  return true;
}

bool Closure::inline_callees(Function &function, unsigned depth) {
  SmallVector<WeakVH> calls;
  for (Instruction &instruction : instructions(function)) {
    auto *call = dyn_cast<CallBase>(&instruction);
    if (call == nullptr || call->getCalledFunction() == nullptr) continue;
    define(*call->getCalledFunction(), depth + 1);
    calls.emplace_back(call);
  }
  size_t added = 0;
  for (const WeakVH &handle : calls) {
    auto *call = cast_or_null<CallBase>(handle);
    const Function *callee = call != nullptr ? call->getCalledFunction() : nullptr;
    if (!inlinable_.contains(callee) || added > std::min(budget_, kMostInlinedInto)) continue;
    InlineFunctionInfo info;
    if (InlineFunction(*call, info, false, nullptr, false).isSuccess())
      added += callee->getInstructionCount();
  }
  budget_ -= std::min(budget_, added);
  return added != 0;
}

void Closure::promote_variables(Function &function) {
  SROAPass(SROAOptions::PreserveCFG).run(function, analyses_);
  analyses_.clear();
}

}  // namespace hostrpc::summary
