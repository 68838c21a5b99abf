// Finds the calls of a program that the CPU device does not have.
#include <llvm/ADT/StringExtras.h>
#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Regex.h>

#include <set>

#include "compiler/link/cuda/platform.h"

namespace hostrpc::link {

using namespace llvm;

namespace {

using SymbolNames = std::set<std::string>;

// These libraries bring their own runtime, so they would link, and then look for a GPU. cuRAND's
// generators for the host need none.
constexpr std::pair<StringLiteral, StringLiteral> kVendorLibraries[] = {
    {"cuBLAS", "^cublas[A-Z]"},     {"cuDNN", "^cudnn[A-Z]"},
    {"cuFFT", "^cufft[A-Z]"},       {"cuRAND", "^curandCreateGenerator$"},
    {"cuSOLVER", "^cusolver[A-Z]"}, {"cuSPARSE", "^cusparse[A-Z]"},
    {"NCCL", "^nccl[A-Z]"},         {"NPP", "^npp[is][A-Z]"},
    {"nvJPEG", "^nvjpeg[A-Z]"}};

// A weak reference need not be met, so it counts as neither.
SymbolNames dynamic_symbols(const std::string &path, bool wants_defined) {
  SymbolNames names;
  auto binary = expectedToOptional(object::ObjectFile::createObjectFile(path));
  const auto *elf = binary ? dyn_cast<object::ELFObjectFileBase>(binary->getBinary()) : nullptr;
  if (elf == nullptr) return names;
  for (const object::ELFSymbolRef symbol : elf->getDynamicSymbolIterators()) {
    const uint32_t flags = expectedToOptional(symbol.getFlags()).value_or(0);
    const bool is_defined = (flags & object::SymbolRef::SF_Undefined) == 0;
    if (is_defined == wants_defined && (is_defined || symbol.getBinding() != ELF::STB_WEAK))
      names.insert(expectedToOptional(symbol.getName()).value_or("").str());
  }
  return names;
}

// GNU ld and gold use the first wording, and lld and mold the second.
SymbolNames undefined_in(StringRef log) {
  const Regex complaint("undefined (reference to [`']|symbol: )(__real_)?([^'@]+)");
  SymbolNames names;
  for (const StringRef line : split(log, '\n')) {
    SmallVector<StringRef> parts;
    if (complaint.match(line, &parts)) names.insert(parts[3].str());
  }
  return names;
}

bool is_named_like_cuda(const std::string &symbol) { return Regex("^cu(da)?[A-Z]").match(symbol); }

// The name in the source, without the suffixes that CUDA's macros add.
std::string source_name(StringRef symbol) {
  return Regex("(_v[0-9]+)?(_ptsz|_ptds)?$").sub("", symbol);
}

// A program may well name its own functions as CUDA does, so the toolkit's headers decide.
std::string toolkit_declarations(const Options &options) {
  std::string text;
  for (const char *header : {"cuda_runtime_api.h", "cuda.h", "cudaProfiler.h", "cuda_gl_interop.h",
                             "cudaGL.h", "cuda_egl_interop.h", "cudaEGL.h"}) {
    if (const auto file = MemoryBuffer::getFile(options.toolkit + "/include/" + header))
      text += (*file)->getBuffer();
  }
  return text;
}

// Takes from `undefined` what the CPU device lacks, and returns a user's names for it.
SymbolNames take_lacking(const Options &options, SymbolNames &undefined) {
  const SymbolNames provided =
      dynamic_symbols(options.lib_dir + "/" + kCpuDeviceLibrary.str(), /*wants_defined=*/true);
  std::string declarations;
  SymbolNames lacking;
  std::erase_if(undefined, [&](const std::string &symbol) {
    if (!StringRef(symbol).starts_with("cu") && !StringRef(symbol).starts_with("n")) return false;
    if (provided.contains(symbol)) return false;
    for (const auto &[library, pattern] : kVendorLibraries) {
      if (!Regex(pattern).match(symbol)) continue;
      lacking.insert("the library " + library.str());
      return true;
    }
    if (!is_named_like_cuda(symbol)) return false;
    if (declarations.empty()) declarations = toolkit_declarations(options);
    const std::string name = source_name(symbol);
    if (!StringRef(declarations).contains("API " + name + "(")) return false;
    lacking.insert("'" + name + "'");
    return true;
  });
  return lacking;
}

std::string output_of(const Options &options) {
  std::string output = "a.out";
  const std::vector<std::string> &arguments = options.linker_arguments;
  for (size_t i = 1; i < arguments.size(); ++i) {
    if (arguments[i - 1] == "-o") output = arguments[i];
  }
  return output;
}

Error refusal(const SymbolNames &lacking) {
  if (lacking.empty()) return Error::success();
  return createStringError(
      "the CPU device does not support " + join(lacking, ", ") +
      "; build for a GPU, or see docs/cpu-device.md for the calls that it has");
}

}  // namespace

Error refuse_lacking_calls(const Options &options, SymbolNames undefined) {
  return refusal(take_lacking(options, undefined));
}

// A shared library links with undefined symbols, and would fail only when it is loaded.
Error refuse_lacking_calls(const Options &options, std::string &log, bool has_linked) {
  const std::string output = output_of(options);
  if (has_linked && !sys::fs::is_regular_file(output)) return Error::success();
  SymbolNames undefined =
      has_linked ? dynamic_symbols(output, /*wants_defined=*/false) : undefined_in(log);
  // A program that has linked gets any further CUDA calls from a library of its own.
  if (has_linked && !is_contained(options.linker_arguments, "-shared"))
    std::erase_if(undefined, is_named_like_cuda);
  const SymbolNames lacking = take_lacking(options, undefined);
  if (lacking.empty()) return Error::success();
  if (has_linked) {
    std::ignore = sys::fs::remove(output);
  } else if (undefined.empty()) {
    log.clear();
  }
  return refusal(lacking);
}

}  // namespace hostrpc::link
