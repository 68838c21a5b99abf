// The program's functions that the host's objects and libraries call by name.
#include <llvm/ADT/StringSet.h>
#include <llvm/Object/Archive.h>
#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "compiler/link/program/steps.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

// Each variable with this prefix holds a function's address, and keeps the function alive.
constexpr StringLiteral kExportPrefix = "__hostrpc_export.";

// The host's linker will report a file that cannot be read.
void add_undefined_symbols(const object::Binary &file, StringSet<> &names) {
  if (const auto *archive = dyn_cast<object::Archive>(&file)) {
    Error listing = Error::success();
    for (const object::Archive::Child &child : archive->children(listing)) {
      if (const auto member = expectedToOptional(child.getAsBinary()))
        add_undefined_symbols(**member, names);
    }
    consumeError(std::move(listing));
  } else if (const auto *code = dyn_cast<object::ELFObjectFileBase>(&file)) {
    for (const object::ELFSymbolRef symbol :
         code->isRelocatableObject() ? code->symbols() : code->getDynamicSymbolIterators()) {
      if ((expectedToOptional(symbol.getFlags()).value_or(0) & object::SymbolRef::SF_Undefined) !=
          0)
        names.insert(expectedToOptional(symbol.getName()).value_or(""));
    }
  }
}

bool is_export(const Constant *value) { return value->getName().starts_with(kExportPrefix); }

}  // namespace

void keep_exports(Module &program, ArrayRef<std::string> host_files) {
  StringSet<> wanted;
  for (const std::string &path : host_files) {
    if (const auto file = expectedToOptional(object::createBinary(path)))
      add_undefined_symbols(*file->getBinary(), wanted);
  }
  SmallVector<GlobalValue *> holders;
  for (GlobalValue &value : concat<GlobalValue>(program.functions(), program.aliases())) {
    const StringRef name = value.getName();
    // libhostrpc itself must go on calling the C library's.
    if (!wanted.contains(name) || value.isDeclarationForLinker() || value.hasLocalLinkage() ||
        !value.getValueType()->isFunctionTy() || name == "main" || is_in_c_library(name))
      continue;
    holders.push_back(new GlobalVariable(program, value.getType(), true,
                                         GlobalValue::InternalLinkage, &value,
                                         kExportPrefix + name));
  }
  if (!holders.empty()) appendToCompilerUsed(program, holders);
}

void define_exports(Module &program, HostSide &host) {
  removeFromUsedLists(program, is_export);
  for (GlobalVariable &holder : make_early_inc_range(program.globals())) {
    if (!is_export(&holder)) continue;
    APInt offset(64, 0);
    holder.getInitializer()->stripAndAccumulateConstantOffsets(program.getDataLayout(), offset,
                                                               true);
    host.name_entry(holder.getName().drop_front(kExportPrefix.size()), offset.getZExtValue());
    holder.removeDeadConstantUsers();
    holder.eraseFromParent();
  }
}

}  // namespace hostrpc::program
