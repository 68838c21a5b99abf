// This uses LLVM's C interface, whose headers compile in a fraction of the time of PassBuilder's.
#include "compiler/link/cpu/native_code.h"

#include <llvm-c/Core.h>
#include <llvm-c/Object.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Support/Program.h>

#include "cpu-device/common/image_format.h"
#include "cpu-device/common/lane_abi.h"

namespace hostrpc::cpu {

using namespace llvm;

namespace {

constexpr const char *kTriple = "x86_64-unknown-linux-gnu";
// Not the processor at hand: programs are copied to other machines.
constexpr const char *kProcessor = "x86-64-v2";

Error take_error(const Twine &context, char *message) {
  Error error = createStringError(context + ": " + message);
  LLVMDisposeMessage(message);
  return error;
}

// Code generation turns some instructions into calls, which no check of the IR can see.
Error check_imports(const std::string &object_path) {
  auto bytes = MemoryBuffer::getFile(object_path);
  if (!bytes) return createFileError(object_path, bytes.getError());
  char *message = nullptr;
  LLVMBinaryRef object = LLVMCreateBinary(wrap(bytes->get()), nullptr, &message);
  if (!object) return take_error(object_path, message);
  std::string missing;
  LLVMSymbolIteratorRef symbol = LLVMObjectFileCopySymbolIterator(object);
  LLVMSectionIteratorRef section = LLVMObjectFileCopySectionIterator(object);
  for (; !LLVMObjectFileIsSymbolIteratorAtEnd(object, symbol); LLVMMoveToNextSymbol(symbol)) {
    const StringRef name = LLVMGetSymbolName(symbol);
    LLVMMoveToContainingSection(section, symbol);
    const bool is_from_linker = name.starts_with("__start_") || name.starts_with("__stop_") ||
                                name == "_GLOBAL_OFFSET_TABLE_";
    if (LLVMObjectFileIsSectionIteratorAtEnd(object, section) && name != kTriple &&
        !is_from_linker && !find_import(name)) {
      missing = name;
    }
  }
  LLVMDisposeSectionIterator(section);
  LLVMDisposeSymbolIterator(symbol);
  LLVMDisposeBinary(object);
  if (missing.empty()) return Error::success();
  return createStringError("the CPU device does not support '" + missing +
                           "', which the generated code calls");
}

}  // namespace

Expected<NativeTarget> NativeTarget::create() {
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
  LLVMTargetRef target = nullptr;
  char *message = nullptr;
  if (LLVMGetTargetFromTriple(kTriple, &target, &message)) {
    return take_error("the CPU device needs an x86-64 host", message);
  }
  return NativeTarget(LLVMCreateTargetMachine(
      target, kTriple, kProcessor, "", LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelMedium));
}

void NativeTarget::adopt(Module &program) const {
  program.setTargetTriple(Triple(kTriple));
  LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine_.get());
  LLVMSetModuleDataLayout(wrap(&program), layout);
  LLVMDisposeTargetData(layout);
}

Error NativeTarget::optimise(Module &program) const {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  Error error = unwrap(LLVMRunPasses(wrap(&program), "default<O2>", machine_.get(), options));
  LLVMDisposePassBuilderOptions(options);
  return error;
}

Expected<std::unique_ptr<MemoryBuffer>> NativeTarget::link_image(
    Module &program, StringRef entry, const ImageOptions &options) const {
  const std::string object_path = options.work_dir + "/cpu-image.o";
  const std::string library_path = options.work_dir + "/cpu-image.so";
  // The file's name becomes a symbol in no section, which must not pass for an import.
  program.setSourceFileName(kTriple);
  char *message = nullptr;
  if (LLVMTargetMachineEmitToFile(machine_.get(), wrap(&program), object_path.c_str(),
                                  LLVMObjectFile, &message)) {
    return take_error("cannot write " + object_path, message);
  }
  if (Error error = check_imports(object_path)) return error;

  ErrorOr<std::string> linker = sys::findProgramByName(options.linker);
  if (!linker) return createFileError(options.linker, linker.getError());
  std::string failure;
  if (sys::ExecuteAndWait(*linker,
                          {*linker, "-shared", "-s", "-z", "norelro", "-z", "max-page-size=4096",
                           "-e", entry, object_path, "-o", library_path},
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
