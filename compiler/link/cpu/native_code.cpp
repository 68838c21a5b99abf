// Compiles and links a retargeted program for the host's processor.
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/TargetSelect.h>

#include "compiler/link/codegen/code_generation.h"
#include "compiler/link/cpu/steps.h"
#include "cpu-device/common/image_format.h"

namespace hostrpc::cpu {

using namespace llvm;

namespace {

constexpr const char *kTriple = "x86_64-unknown-linux-gnu";
// Programs are copied to other machines, so the code must not need the processor at hand.
constexpr const char *kProcessor = "x86-64-v2";

// Code generation turns some instructions into calls, which no check of the IR can see.
Error check_imports(const std::string &object_path) {
  auto file = object::ObjectFile::createObjectFile(object_path);
  if (!file) return createFileError(object_path, file.takeError());
  for (const object::SymbolRef &symbol : file->getBinary()->symbols()) {
    const uint32_t flags = expectedToOptional(symbol.getFlags()).value_or(0);
    const StringRef name = expectedToOptional(symbol.getName()).value_or("");
    const bool is_from_linker = name.starts_with("__start_") || name.starts_with("__stop_") ||
                                name == "_GLOBAL_OFFSET_TABLE_";
    if ((flags & object::SymbolRef::SF_Undefined) == 0 || is_from_linker || find_import(name))
      continue;
    return createStringError("the CPU device does not support '" + name +
                             "', which the generated code calls");
  }
  return Error::success();
}

}  // namespace

Expected<std::unique_ptr<TargetMachine>> target_host(Module &program) {
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  program.setTargetTriple(Triple(kTriple));
  auto machine = link::create_machine(program, kProcessor, "", CodeModel::Medium);
  if (machine) (*machine)->setOptLevel(CodeGenOptLevel::Default);
  return machine;
}

Expected<std::unique_ptr<MemoryBuffer>> link_image(Module &program, TargetMachine &machine,
                                                   const ImageOptions &options) {
  const std::string object_path = options.work_dir + "/cpu-image.o";
  const std::string library_path = options.work_dir + "/cpu-image.so";
  if (Error error = link::write_code(program, machine, CodeGenFileType::ObjectFile, object_path))
    return error;
  if (Error error = check_imports(object_path)) return error;

  ErrorOr<std::string> linker = sys::findProgramByName(options.linker);
  if (!linker) return createFileError(options.linker, linker.getError());
  std::string failure;
  if (sys::ExecuteAndWait(*linker,
                          {*linker, "-shared", "-s", "-z", "norelro", "-z", "max-page-size=4096",
                           "-e", kTableSymbol, object_path, "-o", library_path},
                          std::nullopt, {}, 0, 0, &failure) != 0) {
    return createStringError(*linker + " could not link the CPU device's image. " + failure);
  }

  auto library = MemoryBuffer::getFile(library_path);
  if (!library) return createFileError(library_path, library.getError());
  ImageHeader header{kImageMagic, (*library)->getBufferSize()};
  if (options.counts_bus) header.magic = kCountingImageMagic;
  if (options.is_hostile) header.magic = kHostileImageMagic;
  std::string image(reinterpret_cast<const char *>(&header), sizeof header);
  image += (*library)->getBuffer();
  return MemoryBuffer::getMemBufferCopy(image, "cpu-image");
}

}  // namespace hostrpc::cpu
