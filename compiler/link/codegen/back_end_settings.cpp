// The options that plain clang would give its back end and ptxas, and that the IR does not hold.

#include <llvm/IR/Constants.h>

#include "compiler/common/records.h"
#include "compiler/link/codegen/code_generation.h"

namespace hostrpc::link {

using namespace llvm;

BackEndSettings recorded_settings(const Module &program) {
  const NamedMDNode *units = program.getNamedMetadata(records::kUnits);
  const NamedMDNode *list = program.getNamedMetadata(records::kBackEnd);
  if (list == nullptr || list->getNumOperands() < units->getNumOperands()) return {};

  BackEndSettings settings{.level = 0, .fuses_freely = true};
  for (const MDNode *record : list->operands()) {
    const auto number = [&](unsigned field) -> unsigned {
      return mdconst::extract<ConstantInt>(record->getOperand(field))->getZExtValue();
    };
    settings.level = std::max(settings.level, number(1));
    settings.fuses_freely &= number(2) != 0;
  }
  return settings;
}

}  // namespace hostrpc::link
