// The clang plugin. It is two actions, whose consumers stand on either side of CodeGen's. It is a
// pass plugin too, for the compilations in which those have no part.
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/Plugins/PassPlugin.h>
#include <llvm/Support/MD5.h>

#include "compiler/frontend/ast/code_gen_neighbour.h"
#include "compiler/frontend/cuda/consumer.h"
#include "compiler/frontend/openmp/consumer.h"
#include "compiler/frontend/program/consumer.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

// clang creates the two actions separately, one right after the other.
std::weak_ptr<Relaxation> current_relaxation;
std::weak_ptr<HeldBodies> current_bodies;

// The unit whose records this compilation's passes write, if any.
std::weak_ptr<Unit> recorded_unit;

// Ends what the consumer ahead of CodeGen has begun for CodeGen's turn.
class AfterCodeGen : public CodeGenNeighbour {
 private:
  void on_event() override {
    if (relaxation_) relaxation_->pop();
    if (bodies_) bodies_->show();
  }

  std::shared_ptr<Relaxation> relaxation_ = current_relaxation.lock();
  std::shared_ptr<HeldBodies> bodies_ = current_bodies.lock();
};

// Keeps coverage and profile counters out of device code, which has no runtime to write them. clang
// does so only for NVPTX, and its driver has no option that takes back --coverage.
void remove_counters(CodeGenOptions &options) {
  options.CoverageNotesFile.clear();
  options.CoverageDataFile.clear();

  options.setProfileInstr(llvm::driver::ProfileInstrKind::ProfileNone);
  options.InstrProfileOutput.clear();
  options.CoverageMapping = false;
  options.MCDCCoverage = false;

  options.SanitizeCoverageType = 0;
  options.SanitizeCoverageIndirectCalls = false;
  options.SanitizeCoverageTraceCmp = false;
  options.SanitizeCoverageTraceLoads = false;
  options.SanitizeCoverageTraceStores = false;
  options.SanitizeCoverageControlFlow = false;
}

// clang's own id covers the arguments and the path as written, but not the folder that it is in.
std::string unit_id(const CompilerInstance &compiler, const std::string &clangs_id) {
  const CodeGenOptions &options = compiler.getCodeGenOpts();
  const std::string key = clangs_id + options.DebugCompilationDir + "/" + options.MainFileName;
  return llvm::utohexstr(llvm::MD5Hash(key), true);
}

class BeforeAction : public PluginASTAction {
 protected:
  ActionType getActionType() override { return AddBeforeMainAction; }

  bool ParseArgs(const CompilerInstance &compiler, const std::vector<std::string> &args) override {
    for (llvm::StringRef arg : args) {
      if (arg == "cpu-device") unit_->for_cpu_device = true;
      if (arg == "stands-alone")
        unit_->stands_alone = compiler.getLangOpts().CUDA && !compiler.getLangOpts().HIP;
      if (arg.consume_front("ptxas=")) unit_->ptxas_options.push_back(arg.str());
      if (arg.consume_front("toolkit=")) toolkit_ = arg;
      if (arg.consume_front("openmp-command=")) openmp_command_ = arg;
      if (arg.consume_front("main-on-device=")) unit_->program_archs = arg;
      if (arg.consume_front("forward-only=")) unit_->options.forward_only.add(arg);
      if (arg == "remarks") unit_->options.prints_remarks = true;
      // The driver has reported the file's mistakes.
      if (arg.consume_front("contracts="))
        llvm::consumeError(unit_->options.add_contracts(arg.str()));
    }
    return compiler.getLangOpts().CUDA || unit_->program_archs ||
           (compiler.getLangOpts().OpenMP != 0 && !openmp_command_.empty());
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler,
                                                 llvm::StringRef file) override {
    const LangOptions &language = compiler.getLangOpts();
    if (language.isTargetDevice() || unit_->program_archs)
      remove_counters(compiler.getCodeGenOpts());
    if (unit_->program_archs) return start_program_file(compiler, file);
    unit_->is_openmp = !language.CUDA;
    unit_->is_hip = language.HIP;
    unit_->id = unit_id(compiler, unit_->is_openmp ? openmp_command_ + file.str() : language.CUID);
    unit_->is_device = language.CUDAIsDevice || language.OpenMPIsTargetDevice;
    if (unit_->is_device || !unit_->is_openmp) prepare_code_generation(compiler);

    auto relaxation = std::make_shared<Relaxation>(compiler, toolkit_);
    auto bodies = std::make_shared<HeldBodies>();
    current_bodies = bodies;
    if (unit_->is_openmp) return make_openmp_consumer(compiler, relaxation, bodies, unit_);
    relaxation->follow_preprocessor();
    current_relaxation = relaxation;
    return make_cuda_consumer(compiler, relaxation, bodies, unit_);
  }

 private:
  std::unique_ptr<ASTConsumer> start_program_file(CompilerInstance &compiler,
                                                  llvm::StringRef file) {
    // A Makefile may compile one file twice, with other macros.
    std::string key = file.str();
    for (const auto &macro : compiler.getPreprocessorOpts().Macros) key += " " + macro.first;
    unit_->id = unit_id(compiler, key);
    prepare_code_generation(compiler);
    // The link changes the code too much for a debugger, and needs only the lines.
    compiler.getCodeGenOpts().setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
    return make_program_consumer(compiler, std::make_shared<Relaxation>(compiler, toolkit_), unit_);
  }

  void prepare_code_generation(CompilerInstance &compiler) {
    CodeGenOptions &options = compiler.getCodeGenOpts();
    unit_->optimisation_level = options.OptimizationLevel;
    unit_->fuses_freely =
        compiler.getLangOpts().getDefaultFPContractMode() == LangOptions::FPM_Fast;
    recorded_unit = unit_;
    options.PassBuilderCallbacks.emplace_back(
        [unit = unit_](llvm::PassBuilder &builder) { record_in_pipeline(builder, unit); });
    // -save-temps would put the passes off to a later step, which has no source.
    if (!options.SaveTempsFilePrefix.empty()) options.DisableLLVMPasses = false;
    // Errors at the link and at run time name a source line, also without -g.
    if (unit_->is_device && options.getDebugInfo() == llvm::codegenoptions::NoDebugInfo) {
      options.setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
    }
  }

  std::shared_ptr<Unit> unit_ = std::make_shared<Unit>();
  std::string toolkit_;
  std::string openmp_command_;  // Empty unless the driver has asked for offloading.
};

class AfterAction : public PluginASTAction {
 protected:
  ActionType getActionType() override { return AddAfterMainAction; }

  bool ParseArgs(const CompilerInstance &compiler,
                 const std::vector<std::string> & /*args*/) override {
    return compiler.getLangOpts().CUDA || compiler.getLangOpts().OpenMPIsTargetDevice;
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance & /*compiler*/,
                                                 llvm::StringRef /*file*/) override {
    return std::make_unique<AfterCodeGen>();
  }
};

// NOLINTBEGIN(bugprone-throwing-static-initialization): this is how clang finds a plugin.
const FrontendPluginRegistry::Add<BeforeAction> before("hostrpc", "allow host calls in kernels");
const FrontendPluginRegistry::Add<AfterAction> after("hostrpc_after", "the other half of hostrpc");
// NOLINTEND(bugprone-throwing-static-initialization)

}  // namespace
}  // namespace hostrpc::frontend

extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "hostrpc", HOSTRPC_VERSION, [](llvm::PassBuilder &builder) {
            if (hostrpc::frontend::recorded_unit.expired())
              hostrpc::frontend::embed_code_in_pipeline(builder);
          }};
}
