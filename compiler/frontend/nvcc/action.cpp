// The plugin's action for nvcc's dialect. compiler/driver/nvcc/dialect.cpp gives its arguments.
#include <clang/AST/ASTConsumer.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>

#include "compiler/frontend/nvcc/leniency.h"
#include "compiler/frontend/nvcc/passes.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

// A build that is clean under nvcc may not be under clang's -Wall, which also sees device code. So
// -Werror holds for the named groups alone.
void limit_errors(DiagnosticsEngine &diagnostics, ArrayRef<std::string> groups) {
  if (!diagnostics.getWarningsAsErrors()) return;
  SmallVector<diag::kind> shared;
  for (const std::string &group : groups)
    diagnostics.getDiagnosticIDs()->getDiagnosticsInGroup(diag::Flavor::WarningOrError, group,
                                                          shared);
  llvm::erase_if(shared, [&](diag::kind id) {
    return diagnostics.getDiagnosticLevel(id, {}) != DiagnosticsEngine::Error;
  });
  diagnostics.setWarningsAsErrors(false);
  for (const diag::kind id : shared) diagnostics.setSeverity(id, diag::Severity::Error, {});
}

// clang's own option for this covers only half of the functions that nvcc replaces.
void use_fast_functions(Preprocessor &preprocessor, ArrayRef<std::string> names) {
  std::string macros;
  for (const StringRef name : names)
    macros += ("#define __nv_" + name + " __nv_fast_" + name + "\n").str();
  preprocessor.setPredefines(macros + preprocessor.getPredefines());
}

// With nvcc the macro alone makes <<<>>> launch on the thread's stream. clang has an option
// instead.
void choose_default_stream(CompilerInstance &compiler) {
  for (const auto &[macro, is_undefined] : compiler.getPreprocessorOpts().Macros) {
    if (StringRef(macro).split('=').first != "CUDA_API_PER_THREAD_DEFAULT_STREAM") continue;
    using Kind = LangOptions::GPUDefaultStreamKind;
    compiler.getLangOpts().GPUDefaultStream = is_undefined ? Kind::Legacy : Kind::PerThread;
  }
}

class DialectAction : public PluginASTAction {
 protected:
  ActionType getActionType() override { return AddBeforeMainAction; }

  bool ParseArgs(const CompilerInstance &compiler, const std::vector<std::string> &args) override {
    is_nvcc_ = !args.empty();
    for (StringRef arg : args) {
      if (arg == "fast-math") numerics_.uses_fast_math = true;
      if (arg == "ftz") numerics_.flushes_denormals = true;
      if (arg == "approximate-division") numerics_.divides_precisely = false;
      if (arg == "approximate-roots") numerics_.takes_roots_precisely = false;
      if (arg == "no-fusion") numerics_.fuses_multiply_add = false;
      if (arg.consume_front("fast=")) fast_functions_.push_back(arg.str());
      if (arg.consume_front("warning=")) shared_warnings_.push_back(arg.str());
    }
    return compiler.getLangOpts().CUDA && !compiler.getLangOpts().HIP;
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler,
                                                 StringRef /*file*/) override {
    const bool is_device = compiler.getLangOpts().CUDAIsDevice;
    auto &callbacks = compiler.getCodeGenOpts().PassBuilderCallbacks;
    if (is_device) callbacks.emplace_back(apply_limits_in_pipeline);
    choose_default_stream(compiler);
    if (!is_nvcc_) return std::make_unique<ASTConsumer>();
    limit_errors(compiler.getDiagnostics(), shared_warnings_);
    respell_users_files(compiler.getPreprocessor());
    if (is_device) {
      // The CPU device has no libdevice, and stays exact.
      if (compiler.getCodeGenOpts().LinkBitcodeFiles.empty()) {
        numerics_ = {};
      } else {
        use_fast_functions(compiler.getPreprocessor(), fast_functions_);
      }
      callbacks.emplace_back([numerics = numerics_](llvm::PassBuilder &builder) {
        apply_numerics_in_pipeline(builder, numerics);
      });
    }
    return make_lenient_consumer();
  }

 private:
  bool is_nvcc_ = false;
  Numerics numerics_;
  std::vector<std::string> fast_functions_;
  std::vector<std::string> shared_warnings_;
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): this is how clang finds a plugin.
const FrontendPluginRegistry::Add<DialectAction> dialect_action("hostrpc_nvcc", "nvcc's dialect");

}  // namespace
}  // namespace hostrpc::frontend
