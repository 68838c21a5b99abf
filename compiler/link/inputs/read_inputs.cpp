#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Object/Archive.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Object/OffloadBinary.h>

#include "compiler/common/installation.h"
#include "compiler/common/records.h"
#include "compiler/common/self_contained.h"
#include "compiler/link/inputs/linker_line.h"
#include "compiler/link/inputs/units.h"

namespace hostrpc::link {

using namespace llvm;

namespace {

// The value of "-Lx" or "-L x"; steps over the second form.
std::optional<StringRef> option_value(ArrayRef<std::string> arguments, size_t &i,
                                      StringRef option) {
  StringRef argument = arguments[i];
  if (!argument.consume_front(option)) return std::nullopt;
  return argument.empty() && i + 1 < arguments.size() ? arguments[++i] : argument;
}

// Empty if the linker will take another kind of library, or find nothing.
std::string find_library(StringRef name, ArrayRef<StringRef> folders, bool static_only,
                         Search search) {
  for (const StringRef folder : folders) {
    std::string stem =
        (folder + "/" + (name.starts_with(":") ? name.drop_front() : "lib" + name.str())).str();
    if (name.starts_with(":") && sys::fs::exists(stem)) return stem;
    if (!static_only && sys::fs::exists(stem + ".so"))
      return search == kWithSharedLibraries ? stem + ".so" : "";
    if (sys::fs::exists(stem + ".a")) return stem + ".a";
  }
  return "";
}

bool is_hip_call(StringRef name) {
  return any_of(ArrayRef<StringRef>{"hipDevice", "hipFree", "hipGet", "hipHost", "hipLaunch",
                                    "hipMalloc", "hipMem", "hipSet", "hipStream"},
                [&](StringRef prefix) { return name.starts_with(prefix); });
}

class Reader {
 public:
  explicit Reader(LLVMContext &context) : context_(context) {}

  Error read_file(const std::string &path) {
    auto contents = MemoryBuffer::getFile(path, false, false);
    if (!contents) return createFileError(path, contents.getError());
    if (identify_magic((*contents)->getBuffer()) != file_magic::archive) {
      return read_object(**contents, path, false);
    }
    auto archive = object::Archive::create(**contents);
    if (!archive) return createFileError(path, archive.takeError());
    Error listing = Error::success();
    for (const object::Archive::Child &child : (*archive)->children(listing)) {
      Expected<MemoryBufferRef> member = child.getMemoryBufferRef();
      if (!member) return createFileError(path, member.takeError());
      const std::string name = path + "(" + member->getBufferIdentifier().str() + ")";
      if (Error error = read_object(*member, name, true)) return error;
    }
    return listing;
  }

  Inputs take() {
    erase_if(inputs_.units, [&](const Unit &unit) { return linked_units_.contains(unit.id); });
    return std::move(inputs_);
  }

 private:
  void read_symbols(MemoryBufferRef contents, const std::string &file, bool is_member) {
    auto object = expectedToOptional(object::ObjectFile::createObjectFile(contents));
    if (!object) return;
    for (const object::SymbolRef &symbol : (*object)->symbols()) {
      StringRef name = expectedToOptional(symbol.getName()).value_or("");
      const uint32_t flags = expectedToOptional(symbol.getFlags()).value_or(0);
      if ((flags & object::SymbolRef::SF_Undefined) != 0) {
        note_call(name, is_member);
      } else if (name.starts_with(self_contained::kGroupPrefix)) {
        inputs_.import_groups.try_emplace(name.str(), file);
      } else if (!is_member && name.consume_front(records::kLinkedSymbol)) {
        linked_units_.insert(name);
      }
    }
  }

  void note_call(StringRef name, bool is_member) {
    inputs_.call_llvm_openmp |= name.starts_with("__kmpc_") && !name.contains("_host_rpc_");
    if (is_member) return;
    inputs_.call_cuda |= name.starts_with("cuda");
    inputs_.call_hip |= is_hip_call(name);
    inputs_.undefined.insert(name.str());
  }

  Error read_object(MemoryBufferRef contents, const std::string &name, bool is_member) {
    const file_magic magic = identify_magic(contents.getBuffer());
    if (magic != file_magic::elf_relocatable && magic != file_magic::bitcode)
      return Error::success();
    // Archive members need not be aligned.
    std::unique_ptr<MemoryBuffer> aligned;
    if (!isAddrAligned(Align(8), contents.getBufferStart())) {
      aligned = MemoryBuffer::getMemBufferCopy(contents.getBuffer(), name);
      contents = *aligned;
    }
    read_symbols(contents, name, is_member);
    SmallVector<object::OffloadFile> images;
    if (Error error = object::extractOffloadBinaries(contents, images)) {
      return createFileError(name, std::move(error));
    }
    for (const object::OffloadFile &image : images) {
      if (Error error = read_image(*image.getBinary(), name, is_member)) {
        return createFileError(name, std::move(error));
      }
    }
    return Error::success();
  }

  Error read_image(const object::OffloadBinary &image, const std::string &name, bool is_member) {
    constexpr const char *kForeign =
        "its device code was not compiled by hostrpc-c++; compile it again";
    if (image.getImageKind() != object::IMG_Bitcode) return createStringError(kForeign);
    auto module = parseBitcodeFile(MemoryBufferRef(image.getImage(), name), context_);
    if (!module) return module.takeError();
    const NamedMDNode *list = (*module)->getNamedMetadata(records::kUnits);
    if (list == nullptr || list->getNumOperands() == 0) return createStringError(kForeign);

    const MDNode &record = *list->getOperand(0);
    if (const uint64_t version = records::number_in(record, records::kVersion);
        version != records::kObjectVersion) {
      return createStringError("it has version " + Twine(version) +
                               " of the object format, and this libhostrpc reads version " +
                               Twine(records::kObjectVersion) + "; rebuild it from its source");
    }
    const StringRef id = cast<MDString>(record.getOperand(records::kId))->getString();
    auto unit = find_if(inputs_.units, [&](const Unit &known) { return known.id == id; });
    if (unit == inputs_.units.end())
      unit = inputs_.units.insert(unit, {id.str(), name, is_member, {}});
    unit->is_optional &= is_member;
    unit->is_openmp = image.getOffloadKind() == object::OFK_OpenMP;
    unit->stands_alone = records::number_in(record, records::kStandsAlone) != 0;
    if (const NamedMDNode *program = (*module)->getNamedMetadata(records::kWholeProgram)) {
      unit->is_whole_program = true;
      const StringRef archs = cast<MDString>(program->getOperand(0)->getOperand(0))->getString();
      for (const StringRef arch : split(archs, ',')) {
        if (!arch.empty()) unit->program_archs.push_back(arch.str());
      }
    }
    const bool is_for_cpu = records::number_in(record, records::kIsForCpuDevice) != 0 ||
                            (*module)->getTargetTriple().isX86();
    unit->by_arch.try_emplace(is_for_cpu ? kCpuArch.str() : image.getArch().str(),
                              Unit::Code{std::move(*module), image.getString("feature").str()});
    return Error::success();
  }

  LLVMContext &context_;
  Inputs inputs_;
  StringSet<> linked_units_;
};

}  // namespace

std::vector<std::string> input_files(ArrayRef<std::string> arguments, Search search) {
  SmallVector<StringRef> folders;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (const auto folder = option_value(arguments, i, "-L")) folders.push_back(*folder);
  }
  std::vector<std::string> files;
  bool static_only = false;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const StringRef argument = arguments[i];
    std::string file;
    if (takes_value(argument)) {
      ++i;
    } else if (is_contained({"-Bstatic", "-static", "-Bdynamic"}, argument)) {
      static_only = argument != "-Bdynamic";
    } else if (const auto library = option_value(arguments, i, "-l")) {
      file = find_library(*library, folders, static_only, search);
    } else if (!argument.starts_with("-")) {
      file = argument;
    }
    if (sys::fs::is_regular_file(file) && !is_contained(files, file)) files.push_back(file);
  }
  return files;
}

Expected<Inputs> read_inputs(const Options &options, LLVMContext &context) {
  Reader reader(context);
  for (const std::string &file : input_files(options.linker_arguments, kArchivesOnly)) {
    if (Error error = reader.read_file(file)) return error;
  }
  return reader.take();
}

}  // namespace hostrpc::link
