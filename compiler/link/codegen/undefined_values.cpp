// ptxas takes a register that a callee may read before writing it to be live from the start of the
// kernel, where it crowds the hot code.
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/link/codegen/call_path.h"

namespace hostrpc::link {

using namespace llvm;

namespace {

void define_operands(Instruction &instruction) {
  // Lifetime markers take a slot or poison, and nothing else.
  if (instruction.isLifetimeStartOrEnd()) return;
  for (Use &operand : instruction.operands()) {
    auto *constant = dyn_cast<Constant>(operand);
    if (constant == nullptr) continue;
    if (isa<UndefValue>(constant)) {
      operand = Constant::getNullValue(constant->getType());
    } else if (constant->containsUndefOrPoisonElement()) {
      operand = Constant::replaceUndefsWith(
          constant, Constant::getNullValue(constant->getType()->getScalarType()));
    }
  }
}

}  // namespace

void define_call_path_values(Module &module) {
  pass::FunctionSet path;
  for (const Function &entry : make_filter_range(module, is_call_path_entry))
    path.insert_range(reachable_from(entry));
  for (Function &function : module) {
    if (path.contains(&function)) for_each(instructions(function), define_operands);
  }
}

}  // namespace hostrpc::link
