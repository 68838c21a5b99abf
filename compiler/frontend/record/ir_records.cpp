// The parts of a unit's records that take some work to place in its IR.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/common/records.h"
#include "compiler/common/signature_record.h"
#include "compiler/frontend/record/unit.h"
#include "compiler/pass/ir/call_graph.h"
#include "compiler/pass/ir/names.h"

namespace hostrpc::frontend {

using namespace llvm;

namespace {

// A macro or a template puts several calls in one place. Null if they cannot be told apart.
const PointerCall *find_source(const CallBase &call, const Unit &unit) {
  const DILocation *location = call.getDebugLoc();
  std::vector<const PointerCall *> found;
  for (const PointerCall &source : unit.pointer_calls) {
    if (location != nullptr && source.line == location->getLine() &&
        records::describes(source.signature, call))
      found.push_back(&source);
  }
  const auto prefer = [&](auto is_better) {
    if (any_of(found, is_better)) erase_if(found, std::not_fn(is_better));
  };
  prefer(
      [&](const PointerCall *source) { return source->caller == call.getFunction()->getName(); });
  prefer([&](const PointerCall *source) { return source->column == location->getColumn(); });
  const auto agrees = [&](const PointerCall *source) {
    return source->signature == found.front()->signature;
  };
  return !found.empty() && all_of(found, agrees) ? found.front() : nullptr;
}

// Marking another comparison on the same line does no harm.
void mark_comparison(ICmpInst &comparison, const Unit &unit) {
  PointerType *pointer = PointerType::getUnqual(comparison.getContext());
  if (!comparison.getDebugLoc() ||
      !unit.pointer_comparison_lines.contains(comparison.getDebugLoc().getLine()) ||
      !comparison.isEquality() || comparison.getOperand(0)->getType() != pointer ||
      any_of(comparison.operands(), IsaPred<ConstantPointerNull>)) {
    return;
  }
  auto *marker =
      cast<Function>(comparison.getModule()
                         ->getOrInsertFunction(records::kComparedPointer, pointer, pointer)
                         .getCallee());
  marker->setDoesNotAccessMemory();
  marker->setDoesNotThrow();
  marker->setWillReturn();
  IRBuilder<> builder(&comparison);
  for (Use &operand : comparison.operands()) operand.set(builder.CreateCall(marker, operand.get()));
}

bool is_ours(const Value *annotation) {
  StringRef text;
  return getConstantStringInfo(annotation->stripPointerCasts(), text) &&
         text.starts_with(records::kAnnotationPrefix);
}

}  // namespace

void record_pointer_calls(Module &module, const Unit &unit) {
  LLVMContext &context = module.getContext();
  for (CallBase *call : pass::indirect_calls(module)) {
    if (const PointerCall *source = find_source(*call, unit)) {
      pass::add_attribute(*call, records::kSignature, records::encode(source->signature));
    }
  }
  for (Function &function : module) {
    for (Instruction &instruction : instructions(function)) {
      if (auto *comparison = dyn_cast<ICmpInst>(&instruction)) mark_comparison(*comparison, unit);
    }
  }
  for (const contracts::Signature &signature : unit.host_pointers) {
    module.getOrInsertNamedMetadata(records::kHostPointers)
        ->addOperand(MDNode::get(context, MDString::get(context, records::encode(signature))));
  }
}

void drop_annotations(Module &module) {
  for (Function &function : module) {
    const bool is_of_member = function.getIntrinsicID() == Intrinsic::ptr_annotation;
    if (!is_of_member && function.getIntrinsicID() != Intrinsic::var_annotation) continue;
    for (User *user : make_early_inc_range(function.users())) {
      if (!is_ours(user->getOperand(1))) continue;
      if (is_of_member) user->replaceAllUsesWith(user->getOperand(0));
      cast<Instruction>(user)->eraseFromParent();
    }
  }
  GlobalVariable *list = module.getNamedGlobal("llvm.global.annotations");
  if (list == nullptr) return;
  SmallVector<Constant *> others;
  for (Value *entry : list->getInitializer()->operand_values()) {
    if (!is_ours(cast<Constant>(entry)->getOperand(1))) others.push_back(cast<Constant>(entry));
  }
  if (others.empty()) {
    list->eraseFromParent();
  } else {
    list->replaceInitializer(
        ConstantArray::get(ArrayType::get(others.front()->getType(), others.size()), others));
  }
  for (Function &function : module) function.removeDeadConstantUsers();
}

}  // namespace hostrpc::frontend
