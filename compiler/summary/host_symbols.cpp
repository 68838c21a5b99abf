#include "compiler/summary/host_symbols.h"

#include <dlfcn.h>
#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Support/Path.h>

#include "compiler/common/records.h"
#include "compiler/summary/embedded_code.h"
#include "compiler/summary/marks.h"

namespace hostrpc::summary {

using namespace llvm;

namespace {

bool is_language_library(StringRef path) {
  return is_contained({"libc", "libm", "libstdc++", "libc++", "libgcc", "libgcc_eh", "libgcc_s"},
                      sys::path::filename(path).split('.').first);
}

StringRef symbol_of(const GlobalValue &value) {
  return GlobalValue::dropLLVMManglingEscape(value.getName());
}

GlobalValue *find_value(const Module &module, StringRef symbol) {
  GlobalValue *plain = module.getNamedValue(symbol);
  return plain != nullptr ? plain : module.getNamedValue(("\01" + symbol).str());
}

Function *function_behind(GlobalValue &value) {
  auto *alias = dyn_cast<GlobalAlias>(&value);
  auto *function = dyn_cast<Function>(alias != nullptr ? alias->getAliasee() : &value);
  return function != nullptr && !function->isDeclaration() ? function : nullptr;
}

// The language requires all definitions of an inline function or a template to agree.
bool has_one_meaning(const GlobalValue &value) {
  return value.hasLinkOnceODRLinkage() || value.hasWeakODRLinkage() ||
         value.hasAvailableExternallyLinkage() || value.getName().contains(records::kLocalInfix);
}

}  // namespace

bool is_in_c_library(StringRef symbol) {
  static void *const libraries[] = {dlopen("libc.so.6", RTLD_LAZY), dlopen("libm.so.6", RTLD_LAZY)};
  return any_of(libraries, [&](void *library) {
    return library != nullptr && dlsym(library, symbol.str().c_str()) != nullptr;
  });
}

HostSymbols::HostSymbols(HostLink link, LLVMContext &context)
    : link_(std::move(link)), context_(context) {
  for (const std::string &path : link_.files) {
    if (!is_language_library(path)) add_file(path);
  }
}

// The host link reports the files that cannot be read.
void HostSymbols::add_file(const std::string &path) {
  auto file = MemoryBuffer::getFile(path, false, false);
  if (!file) return;
  const MemoryBufferRef contents = *buffers_.emplace_back(std::move(*file));
  const file_magic magic = identify_magic(contents.getBuffer());
  if (magic != file_magic::archive) {
    return add_object(
        contents, magic == file_magic::elf_shared_object ? Kind::kSharedLibrary : Kind::kObject);
  }
  auto archive = expectedToOptional(object::Archive::create(contents));
  if (!archive) return;
  Error listing = Error::success();
  for (const auto &child : archives_.emplace_back(std::move(*archive))->children(listing)) {
    if (const auto member = expectedToOptional(child.getMemoryBufferRef()))
      add_object(*member, Kind::kMember);
  }
  consumeError(std::move(listing));
}

void HostSymbols::add_object(MemoryBufferRef contents, Kind kind) {
  auto object = expectedToOptional(
      object::SymbolicFile::createSymbolicFile(contents, file_magic::unknown, &context_));
  if (!object || !((*object)->isELF() || (*object)->isIR())) return;
  Input &input = inputs_.emplace_back(Input{kind, std::move(*object)});
  const auto add = [&](const object::BasicSymbolRef &symbol) {
    const uint32_t flags = expectedToOptional(symbol.getFlags()).value_or(0);
    SmallString<128> name;
    raw_svector_ostream stream(name);
    if ((flags & object::SymbolRef::SF_Global) == 0 || errorToBool(symbol.printName(stream)))
      return;
    Symbol &known = symbols_[name];
    known.users.push_back(&input);
    if ((flags & object::SymbolRef::SF_Undefined) == 0)
      ((flags & object::SymbolRef::SF_Weak) != 0 ? known.weak : known.strong).push_back(&input);
  };
  if (kind == Kind::kSharedLibrary) {
    for_each(cast<object::ELFObjectFileBase>(*input.object).getDynamicSymbolIterators(), add);
  } else {
    for_each(input.object->symbols(), add);
  }
}

ArrayRef<std::unique_ptr<Module>> HostSymbols::code_of(Input &input) {
  if (input.code) return *input.code;
  auto &code = input.code.emplace();
  for (const StringRef record : embedded_records(*input.object)) {
    if (auto module = read_record(record, context_)) code.push_back(std::move(module));
  }
  return code;
}

// `ld -r` may have joined our files with another compiler's. Each leaves a symbol with its name.
bool HostSymbols::has_all_code(Input &input) {
  const auto *elf = dyn_cast<object::ELFObjectFileBase>(input.object.get());
  const size_t num_files =
      elf == nullptr ? 1 : count_if(elf->symbols(), [](const object::ELFSymbolRef &symbol) {
        return symbol.getELFType() == ELF::STT_FILE;
      });
  return code_of(input).size() >= std::max<size_t>(num_files, 1);
}

const HostSymbols::Symbol &HostSymbols::find(StringRef symbol) const {
  static const Symbol none;
  const auto found = symbols_.find(symbol);
  return found != symbols_.end() ? found->second : none;
}

bool HostSymbols::is_programs(StringRef symbol) const {
  const Symbol &known = find(symbol);
  return !known.strong.empty() || !known.weak.empty() || link_.redirected.contains(symbol);
}

Definition HostSymbols::definition_in(Input &input, StringRef symbol) {
  Definition found;
  for (const std::unique_ptr<Module> &module : code_of(input)) {
    GlobalValue *value = find_value(*module, symbol);
    if (value == nullptr || value->isDeclaration() || value->hasLocalLinkage()) continue;
    const bool is_interposable =
        link_.is_interposable &&
        (link_.is_partial ? !value->isDSOLocal() : value->hasDefaultVisibility());
    found = {function_behind(*value),
             !has_one_meaning(*value) && (value->isWeakForLinker() || is_interposable)};
    if (!value->isWeakForLinker()) break;
  }
  return found;
}

Definition HostSymbols::function(StringRef symbol) {
  if (link_.redirected.contains(symbol)) return {};
  const Symbol &known = find(symbol);
  if (known.strong.empty()) {
    for (Input *input : known.weak) {
      if (const Definition found = definition_in(*input, symbol); found.function != nullptr)
        return found;
    }
    return {};
  }
  const auto in_objects = to_vector(make_filter_range(
      known.strong, [](const Input *input) { return input->kind == Kind::kObject; }));
  if (in_objects.size() == 1) return definition_in(*in_objects.front(), symbol);
  // An archive's member is linked only if nothing before it defines the symbol.
  const bool is_alone = known.strong.size() == 1 && known.weak.empty() && !is_in_c_library(symbol);
  return is_alone ? definition_in(*known.strong.front(), symbol) : Definition();
}

Definition HostSymbols::function(GlobalValue &used) {
  const bool is_own = used.hasLocalLinkage() || used.hasAvailableExternallyLinkage() ||
                      (has_one_meaning(used) && find(symbol_of(used)).strong.empty());
  return is_own ? Definition{function_behind(used)} : function(symbol_of(used));
}

bool HostSymbols::is_used_by_name(const GlobalVariable &variable) {
  if (variable.hasAttribute(kLocal)) return variable.hasAttribute(kByName);
  const StringRef symbol = symbol_of(variable);
  if (!variable.hasAttribute(kByName) || !is_programs(symbol) ||
      (link_.exports_symbols && variable.hasDefaultVisibility()))
    return false;
  return all_of(find(symbol).users, [&](Input *input) {
    size_t num_mentions = 0;
    for (const std::unique_ptr<Module> &module : code_of(*input)) {
      const auto *mention = dyn_cast_or_null<GlobalVariable>(find_value(*module, symbol));
      if (mention != nullptr && !mention->hasAttribute(kByName)) return false;
      num_mentions += mention != nullptr ? 1 : 0;
    }
    return num_mentions != 0 && has_all_code(*input);
  });
}

bool HostSymbols::is_shadow(const GlobalVariable &variable) {
  if (variable.hasAttribute(kLocal) || variable.hasAttribute(kShadow))
    return variable.hasAttribute(kShadow);
  const Symbol &known = find(symbol_of(variable));
  const auto defines_shadow = [&](Input *input) {
    return any_of(code_of(*input), [&](const std::unique_ptr<Module> &module) {
      const GlobalVariable *definition = module->getNamedGlobal(variable.getName());
      return definition != nullptr && definition->hasAttribute(kShadow) &&
             !definition->hasAttribute(kLocal);
    });
  };
  const auto &definers = known.strong.empty() ? known.weak : known.strong;
  return !definers.empty() && all_of(definers, defines_shadow);
}

}  // namespace hostrpc::summary
