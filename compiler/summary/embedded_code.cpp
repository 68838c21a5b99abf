#include "compiler/summary/embedded_code.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Object/IRObjectFile.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/Compression.h>
#include <llvm/Support/xxhash.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "compiler/common/records.h"
#include "compiler/summary/marks.h"

namespace hostrpc::summary {

using namespace llvm;

namespace {

struct Header {
  support::ulittle32_t version;
  support::ulittle32_t is_compressed;
  support::ulittle64_t size;  // Of what follows.
  support::ulittle64_t plain_size;
  support::ulittle64_t hash;
};

const Header &header_of(StringRef record) {
  return *reinterpret_cast<const Header *>(record.data());
}

// Only the text of a constant matters, for the formats among them.
bool is_text(const GlobalValue &value) {
  const auto *variable = dyn_cast<GlobalVariable>(&value);
  if (variable == nullptr || !variable->isConstant() || !variable->hasDefinitiveInitializer())
    return false;
  const auto *data = dyn_cast<ConstantDataArray>(variable->getInitializer());
  return data != nullptr && data->isCString();
}

// A kernel's own file marks the inline and static functions that it calls as used, or gives them
// an alias.
SetVector<const GlobalValue *> callable_functions(const Module &module) {
  SetVector<const GlobalValue *> found;
  for (const Function &function : module) {
    if (!function.isDeclaration() && !function.isDiscardableIfUnused() &&
        function.getName() != "main")
      found.insert(&function);
  }
  for (const bool is_for_compiler : {false, true}) {
    SmallVector<GlobalValue *> used;
    collectUsedGlobalVariables(module, used, is_for_compiler);
    found.insert_range(make_filter_range(used, IsaPred<Function>));
  }
  for (const GlobalAlias &alias : module.aliases()) {
    if (const auto *function = dyn_cast<Function>(alias.getAliasee()))
      found.insert_range(ArrayRef<const GlobalValue *>{&alias, function});
  }
  return found;
}

// clang gives the body of a function that is defined elsewhere only when it optimises, and a
// summary must not depend on that.
bool has_own_body(const Function &function) {
  return !function.isDeclaration() && (!function.hasAvailableExternallyLinkage() ||
                                       function.hasFnAttribute(Attribute::AlwaysInline));
}

SetVector<const GlobalValue *> needed_definitions(const Module &module) {
  SetVector<const GlobalValue *> needed = callable_functions(module);
  for (size_t next = 0; next < needed.size(); ++next) {
    const auto *function = dyn_cast<Function>(needed[next]);
    if (function == nullptr) continue;
    for (const Instruction &instruction : instructions(*function)) {
      for (const Value *operand : instruction.operand_values()) {
        const auto *used = dyn_cast<GlobalValue>(operand);
        const auto *callee = dyn_cast<Function>(operand);
        if (callee != nullptr ? has_own_body(*callee) : used != nullptr && is_text(*used))
          needed.insert(used);
      }
    }
  }
  return needed;
}

// A variable with external linkage stays, as its marks matter to other files.
void drop_unused_declarations(Module &copy) {
  for (Function &function : make_early_inc_range(copy)) {
    if (function.isDeclaration() && function.use_empty()) function.eraseFromParent();
  }
  for (GlobalVariable &variable : make_early_inc_range(copy.globals())) {
    if (variable.use_empty() &&
        (variable.hasAttribute(kLocal) || variable.getName().starts_with("llvm.")))
      variable.eraseFromParent();
  }
}

// The copy should tell a reader no more than the link needs.
void drop_names(Module &copy) {
  StripDebugInfo(copy);
  copy.setSourceFileName("");
  copy.setModuleInlineAsm("");
  for (NamedMDNode &node : make_early_inc_range(copy.named_metadata())) node.eraseFromParent();
  for (Function &function : copy) {
    for (Argument &argument : function.args()) argument.setName("");
    for (BasicBlock &block : function) {
      block.setName("");
      for (Instruction &instruction : make_early_inc_range(block)) {
        instruction.setName("");
        instruction.dropUnknownNonDebugMetadata(
            {copy.getMDKindID(kLink), copy.getMDKindID(kNumber)});
        if (instruction.isLifetimeStartOrEnd()) instruction.eraseFromParent();
      }
    }
  }
}

std::unique_ptr<Module> copy_for_link(const Module &module) {
  const SetVector<const GlobalValue *> needed = needed_definitions(module);
  ValueToValueMapTy copies;
  std::unique_ptr<Module> copy =
      CloneModule(module, copies, [&](const GlobalValue *value) { return needed.contains(value); });
  for (const GlobalVariable &variable : module.globals())
    mark_variable(variable, *cast<GlobalVariable>(copies[&variable]));
  for (Function &function : *copy) mark_loads(function);
  drop_names(*copy);
  drop_unused_declarations(*copy);
  return copy;
}

std::string make_record(const Module &copy) {
  SmallVector<char, 0> bitcode;
  BitcodeWriter writer(bitcode);
  writer.writeModule(copy);
  writer.writeStrtab();
  StringRef contents(bitcode.data(), bitcode.size());
  SmallVector<uint8_t, 0> compressed;
  Header header{};
  if (compression::zstd::isAvailable()) {
    compression::zstd::compress(arrayRefFromStringRef(contents), compressed,
                                compression::zstd::BestSpeedCompression);
    contents = toStringRef(compressed);
    header.is_compressed = 1;
  }
  header.version = records::kObjectVersion;
  header.size = contents.size();
  header.plain_size = bitcode.size();
  header.hash = xxh3_64bits(contents) ^ header.plain_size;
  return (StringRef(reinterpret_cast<const char *>(&header), sizeof header) + contents).str();
}

const GlobalVariable *find_section(const Module &module) {
  const auto found = find_if(module.globals(), [](const GlobalVariable &variable) {
    return variable.getSection() == records::kHostCodeSection;
  });
  return found != module.global_end() ? &*found : nullptr;
}

StringRef section_of(const object::SymbolicFile &object) {
  if (const auto *bitcode = dyn_cast<object::IRObjectFile>(&object)) {
    const GlobalVariable *section = find_section(*bitcode->modules().begin());
    const auto *data =
        section != nullptr ? dyn_cast<ConstantDataArray>(section->getInitializer()) : nullptr;
    return data != nullptr ? data->getRawDataValues() : "";
  }
  for (const object::SectionRef &section : cast<object::ObjectFile>(object).sections()) {
    if (expectedToOptional(section.getName()) == records::kHostCodeSection)
      return expectedToOptional(section.getContents()).value_or("");
  }
  return "";
}

}  // namespace

void embed_code(Module &module) {
  if (find_section(module) != nullptr) return;
  embedBufferInModule(module, MemoryBufferRef(make_record(*copy_for_link(module)), ""),
                      records::kHostCodeSection);
}

std::vector<StringRef> embedded_records(const object::SymbolicFile &object) {
  std::vector<StringRef> found;
  for (StringRef rest = section_of(object); rest.size() >= sizeof(Header);) {
    const Header &header = header_of(rest);
    if (header.version != records::kObjectVersion || header.size > rest.size() - sizeof header)
      break;
    found.push_back(rest.take_front(sizeof header + header.size));
    rest = rest.drop_front(found.back().size());
  }
  return found;
}

std::unique_ptr<Module> read_record(StringRef record, LLVMContext &context) {
  const Header &header = header_of(record);
  StringRef contents = record.drop_front(sizeof header);
  if ((xxh3_64bits(contents) ^ header.plain_size) != header.hash) return nullptr;
  SmallVector<uint8_t, 0> plain;
  if (header.is_compressed != 0) {
    if (!compression::zstd::isAvailable() ||
        errorToBool(compression::zstd::decompress(arrayRefFromStringRef(contents), plain,
                                                  header.plain_size)))
      return nullptr;
    contents = toStringRef(plain);
  }
  return expectedToOptional(
             getOwningLazyBitcodeModule(MemoryBuffer::getMemBufferCopy(contents), context))
      .value_or(nullptr);
}

}  // namespace hostrpc::summary
