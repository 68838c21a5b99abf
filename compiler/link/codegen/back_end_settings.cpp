// The options that plain clang would give its back end and ptxas, and that the IR does not hold.
#include "compiler/common/records.h"
#include "compiler/link/codegen/code_generation.h"

namespace hostrpc::link {

using namespace llvm;

BackEndSettings recorded_settings(const Module &program) {
  const NamedMDNode *units = program.getNamedMetadata(records::kUnits);
  if (units == nullptr) return {};
  BackEndSettings settings{.level = 0, .fuses_freely = true};
  for (const MDNode *unit : units->operands()) {
    settings.level =
        std::max<unsigned>(settings.level, records::number_in(*unit, records::kOptimisationLevel));
    settings.fuses_freely &= records::number_in(*unit, records::kFusesFreely) != 0;
  }
  return settings;
}

}  // namespace hostrpc::link
