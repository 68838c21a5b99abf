// nvcc's macros and pragmas. A pragma in the prelude starts this, since -E and -M run no action of
// a plugin.
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/HeaderSearch.h>
#include <clang/Lex/PPCallbacks.h>
#include <clang/Lex/Pragma.h>
#include <clang/Lex/Preprocessor.h>

#include "compiler/frontend/nvcc/leniency.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

// Given these, the toolkit's headers and ours would use nvcc's builtins, or launch from the device.
constexpr StringRef kHiddenMacros[] = {"__NVCC__", "__CUDACC_RDC__", "__CUDA_ARCH_LIST__"};

// Our headers, and the parts of CCCL that ask which compiler this is, in a project's own copy.
constexpr StringRef kClangsFolders[] = {"/include/hostrpc/", "/cuda/std/", "/include/nv/",
                                        "/cub/detail/"};

constexpr StringRef kIgnoredPragmas[] = {
    "diag_default",  "diag_error",           "diag_once",        "diag_suppress",
    "diag_warning",  "hd_warning_disable",   "nv_abi",           "nv_diag_default",
    "nv_diag_error", "nv_diag_once",         "nv_diag_suppress", "nv_diag_warning",
    "nv_diagnostic", "nv_exec_check_disable"};

class MacroHider : public PPCallbacks {
 public:
  explicit MacroHider(Preprocessor &preprocessor) : preprocessor_(preprocessor) {
    if (const OptionalFileEntryRef header = find_runtime_header(preprocessor))
      toolkit_ = folder_of(*header);
  }

  void FileChanged(SourceLocation location, FileChangeReason /*reason*/,
                   SrcMgr::CharacteristicKind /*kind*/, FileID /*left*/) override {
    const SourceManager &sources = preprocessor_.getSourceManager();
    const OptionalFileEntryRef file = sources.getFileEntryRefForID(sources.getFileID(location));
    if (file && !sources.isWrittenInMainFile(location) && is_for_clang(folder_of(*file))) {
      hide(location);
    } else {
      show(location);
    }
  }

 private:
  // A build may reach the toolkit through another link than the driver does.
  std::string folder_of(FileEntryRef file) const {
    return preprocessor_.getFileManager().getCanonicalName(file.getDir()).str() + "/";
  }

  bool is_for_clang(StringRef folder) const {
    return (!toolkit_.empty() && folder.starts_with(toolkit_)) ||
           llvm::any_of(kClangsFolders, [&](StringRef part) { return folder.contains(part); });
  }

  void hide(SourceLocation location) {
    for (const StringRef name : kHiddenMacros) {
      IdentifierInfo *identifier = preprocessor_.getIdentifierInfo(name);
      MacroInfo *macro = preprocessor_.getMacroInfo(identifier);
      if (macro == nullptr) continue;
      hidden_.emplace_back(identifier, macro);
      preprocessor_.appendMacroDirective(
          identifier, new (preprocessor_.getPreprocessorAllocator()) UndefMacroDirective(location));
    }
  }

  void show(SourceLocation location) {
    for (const auto &[identifier, macro] : hidden_)
      preprocessor_.appendDefMacroDirective(identifier, macro, location);
    hidden_.clear();
  }

  Preprocessor &preprocessor_;
  std::string toolkit_;
  std::vector<std::pair<IdentifierInfo *, MacroInfo *>> hidden_;
};

class DialectPragma : public PragmaHandler {
 public:
  DialectPragma() : PragmaHandler("hostrpc_nvcc") {}

  void HandlePragma(Preprocessor &preprocessor, PragmaIntroducer /*introducer*/,
                    Token & /*name*/) override {
    preprocessor.addPPCallbacks(std::make_unique<MacroHider>(preprocessor));
    for (const StringRef name : kIgnoredPragmas)
      preprocessor.AddPragmaHandler(new EmptyPragmaHandler(name));
  }
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): this is how clang finds a plugin.
const PragmaHandlerRegistry::Add<DialectPragma> dialect_pragma("hostrpc_nvcc", "nvcc's macros");

}  // namespace

OptionalFileEntryRef find_runtime_header(Preprocessor &preprocessor) {
  return preprocessor.getHeaderSearchInfo().LookupFile("cuda_runtime.h", {}, true, nullptr, nullptr,
                                                       {}, nullptr, nullptr, nullptr, nullptr,
                                                       nullptr, nullptr);
}

}  // namespace hostrpc::frontend
