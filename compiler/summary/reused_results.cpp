#include "compiler/summary/reused_results.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "common/contracts/contract_set.h"

namespace hostrpc::summary {

using namespace llvm;

namespace {

const GlobalVariable *variable_behind(const Value *pointer) {
  const Value *object = getUnderlyingObject(pointer);
  const auto *call = dyn_cast<IntrinsicInst>(object);
  if (call != nullptr && call->getIntrinsicID() == Intrinsic::threadlocal_address)
    object = call->getArgOperand(0);
  return dyn_cast<GlobalVariable>(object);
}

bool is_strings_accessor(const CallBase &call) {
  const StringRef symbol = call.getCalledOperand()->getName();
  return symbol.contains("St7__cxx1112basic_stringIc") &&
         (symbol.ends_with("5c_strEv") || symbol.ends_with("4dataEv") ||
          symbol.ends_with("7_M_dataEv"));
}

bool may_write(const Function &function, const GlobalVariable &variable) {
  const auto is_it = [&](const Value *pointer) { return variable_behind(pointer) == &variable; };
  return any_of(instructions(function), [&](const Instruction &instruction) {
    if (const auto *store = dyn_cast<StoreInst>(&instruction))
      return is_it(store->getPointerOperand());
    const auto *call = dyn_cast<CallBase>(&instruction);
    return call != nullptr && call->getIntrinsicID() != Intrinsic::threadlocal_address &&
           !call->getCalledOperand()->getName().starts_with("_ZNK") && any_of(call->args(), is_it);
  });
}

// The variable that holds the characters at `source`, or the pointer to them, as a std::string
// does.
const GlobalVariable *owner_of(const Value &source) {
  const auto *call = dyn_cast<CallBase>(&source);
  if (call != nullptr && is_strings_accessor(*call)) return variable_behind(call->getArgOperand(0));
  const auto *load = dyn_cast<LoadInst>(&source);
  return variable_behind(load != nullptr ? load->getPointerOperand() : &source);
}

bool is_librarys_reused_text(const Value &source) {
  const auto *call = dyn_cast<CallBase>(&source);
  const contracts::Entry *entry =
      call != nullptr ? contracts::library().first_named(
                            contracts::library_name(call->getCalledOperand()->getName()))
                      : nullptr;
  return entry != nullptr && entry->reused && entry->result.verb == contracts::Verb::kHostString;
}

SmallVector<const Value *> sources_of_result(const Function &function) {
  SmallVector<const Value *> sources;
  for (const Instruction &instruction : instructions(function)) {
    if (isa<ReturnInst>(instruction) && function.getReturnType()->isPointerTy())
      getUnderlyingObjects(instruction.getOperand(0), sources);
  }
  return sources;
}

SetVector<const Function *> with_callees(const Function &function) {
  SetVector<const Function *> found;
  found.insert(&function);
  for (size_t next = 0; next < found.size(); ++next) {
    for (const Instruction &instruction : instructions(*found[next])) {
      const auto *call = dyn_cast<CallBase>(&instruction);
      if (call != nullptr && call->getCalledFunction() != nullptr)
        found.insert(call->getCalledFunction());
    }
  }
  return found;
}

}  // namespace

bool may_reuse_result(const Function &function) {
  return any_of(sources_of_result(function), [&](const Value *source) {
    const GlobalVariable *owner = owner_of(*source);
    return is_librarys_reused_text(*source) ||
           (owner != nullptr && !owner->isConstant() && may_write(function, *owner));
  });
}

bool may_change_result(const Function &other, const Function &builder) {
  if (may_reuse_result(other)) return false;
  const SetVector<const Function *> writers = with_callees(other);
  return any_of(sources_of_result(builder), [&](const Value *source) {
    const GlobalVariable *owner = owner_of(*source);
    return owner != nullptr && !owner->isConstant() &&
           any_of(writers, [&](const Function *writer) { return may_write(*writer, *owner); });
  });
}

}  // namespace hostrpc::summary
