// The program's functions that the host's objects and libraries call by name, and the variables
// that it shares with a library.
#include <llvm/ADT/StringMap.h>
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

struct HostSymbols {
  // What an object or a library leaves undefined, or a shared library lets the program override.
  StringSet<> wanted;
  StringMap<uint64_t> shared_variable_sizes;
};

// The host's linker will report a file that cannot be read.
void add_symbols(const object::Binary &file, HostSymbols &symbols) {
  if (const auto *archive = dyn_cast<object::Archive>(&file)) {
    Error listing = Error::success();
    for (const object::Archive::Child &child : archive->children(listing)) {
      if (const auto member = expectedToOptional(child.getAsBinary()))
        add_symbols(**member, symbols);
    }
    consumeError(std::move(listing));
  } else if (const auto *code = dyn_cast<object::ELFObjectFileBase>(&file)) {
    const bool is_shared = !code->isRelocatableObject();
    for (const object::ELFSymbolRef symbol :
         is_shared ? code->getDynamicSymbolIterators() : code->symbols()) {
      const StringRef name = expectedToOptional(symbol.getName()).value_or("");
      const bool is_undefined = (expectedToOptional(symbol.getFlags()).value_or(0) &
                                 object::SymbolRef::SF_Undefined) != 0;
      if (is_shared || is_undefined) symbols.wanted.insert(name);
      if (is_shared && !is_undefined && symbol.getELFType() == ELF::STT_OBJECT)
        symbols.shared_variable_sizes.try_emplace(name, symbol.getSize());
    }
  }
}

// Natively the library would use the program's variable in place of its own.
void share_variables(Module &program, const HostSymbols &symbols, pass::Diagnostics &diagnostics) {
  for (GlobalVariable &variable : program.globals()) {
    const auto found = symbols.shared_variable_sizes.find(variable.getName());
    if (found == symbols.shared_variable_sizes.end() || variable.isDeclaration() ||
        variable.hasLocalLinkage() || !variable.hasDefaultVisibility() ||
        is_in_c_library(variable.getName()))
      continue;
    if (!variable.isConstant() &&
        found->second == program.getDataLayout().getTypeAllocSize(variable.getValueType())) {
      adopt_variable(variable);
    } else {
      diagnostics.error_at_use(
          variable, "'" + variable.getName() +
                        "' would replace a shared library's variable, which the device cannot do "
                        "for a constant or another size; make it static, or rename it");
    }
  }
}

bool is_export(const Constant *value) { return value->getName().starts_with(kExportPrefix); }

}  // namespace

void keep_exports(Module &program, ArrayRef<std::string> host_files, bool exports_all,
                  pass::Diagnostics &diagnostics) {
  HostSymbols symbols;
  for (const std::string &path : host_files) {
    if (const auto file = expectedToOptional(object::createBinary(path)))
      add_symbols(*file->getBinary(), symbols);
  }
  share_variables(program, symbols, diagnostics);
  SmallVector<GlobalValue *> holders;
  for (GlobalValue &value : concat<GlobalValue>(program.functions(), program.aliases())) {
    const StringRef name = value.getName();
    const bool is_wanted =
        symbols.wanted.contains(name) || (exports_all && value.hasDefaultVisibility());
    // libhostrpc itself must go on calling the C library's.
    if (!is_wanted || value.isDeclarationForLinker() || value.hasLocalLinkage() ||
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
