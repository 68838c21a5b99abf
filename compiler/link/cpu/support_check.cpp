// Names what a program still uses, after lowering and optimisation, that the device does not have.
#include <llvm/ADT/StringSet.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/link/cpu/steps.h"
#include "compiler/pass/ir/names.h"

namespace hostrpc::cpu {

using namespace llvm;

namespace {

constexpr StringLiteral kOriginAttribute = "cpu-origin";

bool is_provided(const GlobalValue &global) {
  const StringRef name = global.getName();
  if (name.starts_with("llvm.")) return !name.starts_with("llvm.nvvm.");
  return !global.isDeclaration() || name.ends_with(kConstantSection) ||
         (isa<Function>(global) && find_import(name));
}

std::string place_of(const Instruction &instruction) {
  StringRef function = instruction.getFunction()->getName();
  function.consume_back(kEntrySuffix);
  const auto *call = dyn_cast<CallBase>(&instruction);
  if (call && call->hasFnAttr(kOriginAttribute)) {
    function = call->getFnAttr(kOriginAttribute).getValueAsString();
  }
  std::string place = "function '" + demangle(function) + "'";
  if (const DebugLoc &location = instruction.getDebugLoc()) {
    place += (" at " + location->getFilename() + ":" + Twine(location.getLine())).str();
  }
  return place;
}

std::string place_of(const User &user) {
  if (const auto *instruction = dyn_cast<Instruction>(&user)) return place_of(*instruction);
  if (isa<GlobalValue>(user)) return "the initialiser of '" + demangle(user.getName()) + "'";
  return user.use_empty() ? "a constant" : place_of(**user.user_begin());
}

}  // namespace

void note_origins_of_unsupported_calls(Module &program) {
  for (Function &function : program) {
    for (Instruction &instruction : instructions(function)) {
      auto *call = dyn_cast<CallBase>(&instruction);
      if (!call) continue;
      const auto *callee = dyn_cast<Function>(call->getCalledOperand());
      if (call->isInlineAsm() || (callee && !is_provided(*callee))) {
        pass::add_attribute(*call, kOriginAttribute, function.getName());
      }
    }
  }
}

Error check_supported(Module &program) {
  Error errors = Error::success();
  const auto refuse = [&](const Twine &what, const User &user) {
    errors = joinErrors(std::move(errors), createStringError("the CPU device does not support " +
                                                             what + ", used in " + place_of(user)));
  };
  for (GlobalValue &global : program.global_values()) {
    global.removeDeadConstantUsers();
    if (!global.use_empty() && !is_provided(global)) {
      refuse(Twine("'") + demangle(global.getName()) + "'", **global.user_begin());
    }
  }
  StringSet<> opcodes;
  for (Function &function : program) {
    for (Instruction &instruction : instructions(function)) {
      const auto *call = dyn_cast<CallBase>(&instruction);
      if (!call || !call->isInlineAsm()) continue;
      const StringRef unknown = call->getFnAttr(kUnknownPtxAttribute).getValueAsString();
      // One error for each opcode, however often it was inlined or instantiated.
      if (opcodes.insert(unknown.split(' ').first).second)
        refuse("the inline PTX '" + unknown + "'", *call);
    }
  }
  const GlobalVariable *constructors = program.getNamedGlobal("llvm.global_ctors");
  if (constructors && !constructors->getInitializer()->isNullValue()) {
    refuse("global constructors", *constructors);
  }
  return errors;
}

}  // namespace hostrpc::cpu
