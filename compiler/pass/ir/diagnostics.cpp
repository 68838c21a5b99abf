#include "compiler/pass/ir/diagnostics.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/GlobalVariable.h>

namespace hostrpc::pass {

using namespace llvm;

namespace {

const Instruction *first_using_instruction(const Value &value) {
  for (const User *user : value.users()) {
    if (const auto *instruction = dyn_cast<Instruction>(user)) return instruction;
    if (isa<GlobalValue>(user)) continue;
    if (const Instruction *found = first_using_instruction(*user)) return found;
  }
  return nullptr;
}

}  // namespace

bool is_in_cxx_library(const DILocation *place) {
  return place != nullptr &&
         (place->getFilename().contains("/c++/") || place->getFilename().contains("/cuda/std/"));
}

const DILocation *users_line(const Instruction &at) {
  const DILocation *place = at.getDebugLoc();
  while (is_in_cxx_library(place) && place->getInlinedAt() != nullptr)
    place = place->getInlinedAt();
  return place;
}

std::string source_location(const Instruction &instruction) {
  const DILocation *location = instruction.getDebugLoc();
  if (location != nullptr && location->getLine() != 0) {
    return (location->getFilename() + ":" + Twine(location->getLine()) + ":" +
            Twine(location->getColumn()))
        .str();
  }
  if (const DISubprogram *function = instruction.getFunction()->getSubprogram()) {
    return (function->getFilename() + ":" + Twine(function->getLine())).str();
  }
  return demangle(instruction.getFunction()->getName());
}

std::string location_of_use(const Value &value) {
  const Instruction *instruction = first_using_instruction(value);
  return instruction != nullptr ? source_location(*instruction) : value.getName().str();
}

void Diagnostics::error(const Instruction &at, const Twine &message) {
  lines_.insert((source_location(at) + ": error: " + message).str());
}

void Diagnostics::error_at_use(const Value &value, const Twine &message) {
  if (const Instruction *instruction = first_using_instruction(value)) {
    error(*instruction, message);
  } else {
    lines_.insert(("error: " + message).str());
  }
}

Error Diagnostics::take() {
  if (lines_.empty()) return Error::success();
  return make_error<SourceError>(join(lines_.takeVector(), "\n"), inconvertibleErrorCode());
}

}  // namespace hostrpc::pass
