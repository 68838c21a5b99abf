// Whether a function needs the host at all. Whatever is not known to be harmless counts as a need.
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/CaptureTracking.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/Regex.h>

#include "compiler/summary/analysis.h"
#include "compiler/summary/closure.h"

namespace hostrpc::summary {

using namespace llvm;

namespace {

bool is_device_math(StringRef symbol) {
  static const Regex names(
      "^(l?l?abs|(a?(sin|cos|tan)h?|atan2|sincos|exp(2|10|m1)?|log(2|10|1p|b)?|ilogb|pow|sqrt|cbrt|"
      "hypot|erfc?|[lt]gamma|[jy][01n]|ceil|floor|trunc|l?l?r(ound|int)|nearbyint|fmod|remainder|"
      "remquo|frexp|ldexp|modf|scalbl?n|f(abs|dim|ma|max|min)|copysign|nextafter)f?)$");
  return names.match(symbol);
}

// The last ones allocate, or keep a state that the host and the device would each have.
bool is_device_string_function(StringRef symbol) {
  const contracts::Entry *entry = contracts::library().first_named(symbol);
  return entry != nullptr && entry->on_device && !symbol.ends_with("dup") &&
         !is_contained({"strtok", "__errno_location"}, symbol);
}

StringRef called_symbol(const Value &value) {
  const auto *call = dyn_cast<CallBase>(&value);
  return call != nullptr ? call->getCalledOperand()->getName() : "";
}

bool is_new_block(const Value &value) {
  return is_contained({"malloc", "calloc"}, called_symbol(value));
}

bool outlives_call(const CallBase &block) {
  struct Tracker final : CaptureTracker {
    void tooManyUses() override { escapes = true; }
    Action captured(const Use *use, UseCaptureInfo /*info*/) override {
      const User &user = *use->getUser();
      escapes |= called_symbol(user) != "free" && !isa<ICmpInst, MemIntrinsic>(user);
      return escapes ? Stop : Continue;
    }

    bool escapes = false;
  } tracker;
  PointerMayBeCaptured(&block, &tracker);
  return tracker.escapes;
}

// The copy of the code has no initialisers, so a constant's pointers may lead anywhere.
bool holds_pointers(const Type *type) {
  return type->isPointerTy() || any_of(type->subtypes(), holds_pointers);
}

bool is_hosts_value(const Value *value) {
  if (const auto *variable = dyn_cast<GlobalVariable>(value))
    return !variable->isConstant() || holds_pointers(variable->getValueType());
  if (isa<GlobalValue>(value) || value->getType()->isX86_FP80Ty()) return true;
  const auto *constant = dyn_cast<Constant>(value);
  return constant != nullptr && any_of(constant->operand_values(), is_hosts_value);
}

// The device has no way to learn that such a pointer is the host's, and neither have we.
bool follows_inner_pointers(const contracts::Footprint &footprint) {
  return footprint.inner != contracts::PointerEffects();
}

bool may_be_hosts_pointer(const contracts::Type &type, const contracts::PointerEffects &effects) {
  return effects.keeps || effects.frees || effects.reaches_unseen_code || effects.shows_address ||
         type.kind == contracts::Kind::kCode || type.pointee.kind == contracts::Kind::kOpaque;
}

class HostUse {
 public:
  // A function that can only fail an assertion is there to end the process.
  HostUse(const Function &function, bool may_assert) : may_assert_(may_assert) {
    reached_.insert(&function);
  }

  bool is_found() {
    for (size_t next = 0; next < reached_.size(); ++next) {
      const Function &function = *reached_[next];
      if (function.isDeclaration() || function.isVarArg() || function.hasFnAttribute(kReplaceable))
        return true;
      for (const Instruction &instruction : instructions(function)) {
        if (is_in(instruction)) return true;
      }
    }
    return false;
  }

 private:
  bool is_in(const Instruction &instruction) {
    if (instruction.isVolatile() || instruction.isAtomic() || isa<IntToPtrInst>(instruction))
      return true;
    const auto *call = dyn_cast<CallBase>(&instruction);
    if (call == nullptr) return any_of(instruction.operand_values(), is_hosts_value);
    const Function *callee = call->getCalledFunction();
    if (callee == nullptr || any_of(call->args(), is_hosts_value)) return true;
    if (callee->isDeclaration() && !callee->hasFnAttribute(kProgramsOwn))
      return !device_has(*call, *callee);
    reached_.insert(callee);
    return false;
  }

  bool device_has(const CallBase &call, const Function &callee) const {
    if (callee.isIntrinsic()) {
      return !callee.isTargetIntrinsic() &&
             (call.onlyAccessesArgMemory() || cast<IntrinsicInst>(call).isAssumeLikeIntrinsic());
    }
    const StringRef symbol = callee.getName();
    if (is_new_block(call)) return !outlives_call(call);
    if (symbol == "free") return is_new_block(*getUnderlyingObject(call.getArgOperand(0)));
    if (symbol == "__assert_fail") return may_assert_;
    return is_device_math(symbol) || is_device_string_function(symbol);
  }

  SetVector<const Function *> reached_;
  bool may_assert_;
};

}  // namespace

bool needs_host(const Function &function, const contracts::Signature &signature,
                const Summary &summary) {
  const auto returns = [](const Instruction &instruction) { return isa<ReturnInst>(instruction); };
  if (!summary.is_certain || summary.reaches_kernels_memory ||
      any_of(summary.footprints, follows_inner_pointers) ||
      none_of(instructions(function), returns))
    return true;
  bool gives_something = signature.result.kind != contracts::Kind::kVoid;
  for (const auto [type, effects] : zip(signature.parameters, summary.effects)) {
    if (may_be_hosts_pointer(type, effects)) return true;
    gives_something |= effects.writes;
  }
  return HostUse(function, gives_something).is_found();
}

}  // namespace hostrpc::summary
