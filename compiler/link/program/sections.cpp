// A section that the program walks, from __start_NAME to __stop_NAME, becomes one variable.
#include "compiler/link/program/steps.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

void gather_section(Module &program, StringRef section, ArrayRef<GlobalVariable *> members) {
  GlobalVariable *start = program.getNamedGlobal(("__start_" + section).str());
  GlobalVariable *stop = program.getNamedGlobal(("__stop_" + section).str());
  if (start == nullptr && stop == nullptr) return;
  const DataLayout &layout = program.getDataLayout();
  IRBuilder<> builder(program.getContext());
  SmallVector<Constant *> parts;
  MapVector<GlobalVariable *, uint64_t> offsets;
  Align alignment;
  uint64_t end = 0;
  const auto pad = [&](uint64_t bytes) {
    parts.push_back(Constant::getNullValue(ArrayType::get(builder.getInt8Ty(), bytes)));
  };
  for (GlobalVariable *member : members) {
    alignment = std::max(alignment, layout.getPreferredAlign(member));
    offsets[member] = alignTo(end, layout.getPreferredAlign(member));
    pad(offsets[member] - end);
    parts.push_back(member->getInitializer());
    end = offsets[member] + layout.getTypeAllocSize(member->getValueType());
  }
  if (start != nullptr && start->isDeclaration()) offsets[start] = 0;
  if (stop != nullptr && stop->isDeclaration()) offsets[stop] = end;

  Constant *values = ConstantStruct::getAnon(parts, true);
  auto *whole = new GlobalVariable(program, values->getType(), false, GlobalValue::InternalLinkage,
                                   values, section);
  whole->setAlignment(alignment);
  for (const auto &[variable, offset] : offsets) {
    variable->replaceAllUsesWith(
        ConstantExpr::getGetElementPtr(builder.getInt8Ty(), whole, builder.getInt64(offset)));
    variable->eraseFromParent();
  }
}

}  // namespace

void gather_sections(Module &program) {
  MapVector<StringRef, SmallVector<GlobalVariable *>> sections;
  for (GlobalVariable &variable : program.globals()) {
    if (variable.hasSection() && variable.hasInitializer())
      sections[variable.getSection()].push_back(&variable);
  }
  for (const auto &[section, members] : sections) gather_section(program, section, members);
}

}  // namespace hostrpc::program
