// How a CUDA file's host object tells the link of its kernels and variables.
#include <llvm/IR/Constants.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "compiler/common/managed_names.h"
#include "compiler/common/records.h"
#include "compiler/frontend/record/unit.h"

namespace hostrpc::frontend {

using namespace llvm;

namespace {

void make_private_to_file(GlobalObject &object) {
  object.setLinkage(GlobalValue::InternalLinkage);
  object.setComdat(nullptr);
}

// Another file may have a variable of the same name, or instantiate the same template, and each
// must get its own device code. An explicit instantiation is there for other files to launch.
void detach_from_other_files(const GlobalVariable &entry) {
  constexpr unsigned kAddressField = 4;
  auto *object = dyn_cast<GlobalObject>(entry.getInitializer()->getOperand(kAddressField));
  if (object == nullptr || object->isDeclaration()) return;
  if (isa<GlobalVariable>(object) || object->hasLinkOnceLinkage()) make_private_to_file(*object);
}

}  // namespace

void record_registration(Module &module, const Unit &unit) {
  bool needs_image = any_of(module.globals(), [](const GlobalVariable &variable) {
    return variable.getName().ends_with(managed::kPointerSuffix);
  });
  for (GlobalVariable &entry : module.globals()) {
    if (entry.getSection() != records::kSharedEntries) continue;
    needs_image = true;
    make_private_to_file(entry);
    entry.setSection(records::kEntriesSection.str() + unit.id);
    if (unit.stands_alone) detach_from_other_files(entry);
  }
  if (!needs_image) return;
  Constant *image = module.getOrInsertGlobal(records::kLinkedSymbol.str() + unit.id,
                                             Type::getInt8Ty(module.getContext()));
  appendToUsed(module, new GlobalVariable(module, image->getType(), true,
                                          GlobalValue::PrivateLinkage, image, "image"));
}

}  // namespace hostrpc::frontend
