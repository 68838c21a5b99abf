#include "compiler/link/codegen/code_generation.h"

#include <llvm/Analysis/LazyCallGraph.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/CodeGen/StackProtector.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/StandardInstrumentations.h>

#include "compiler/common/records.h"
#include "compiler/link/codegen/call_path.h"
#include "compiler/link/inputs/tools.h"

namespace hostrpc::link {

using namespace llvm;

namespace {

// The back end has no hook after its last pass over the IR, which is the stack protector.
class BackEndPasses : public legacy::PassManager {
 public:
  explicit BackEndPasses(const Module &module)
      : saves_registers_(module.getTargetTriple().isNVPTX() &&
                         module.getNamedMetadata(records::kWholeProgram) == nullptr) {}

  void add(Pass *pass) override {
    if (saves_registers_ && pass->getPassID() == &StackProtector::ID)
      PassManager::add(create_parking_pass());
    PassManager::add(pass);
  }

 private:
  bool saves_registers_;
};

using Functions = SmallPtrSetImpl<Function *>;

// Whether all the code that a pass is about to run on is among `functions`.
bool is_within(const Any &unit, const Functions &functions) {
  if (const auto *function = any_cast<const Function *>(&unit))
    return functions.contains(*function);
  if (const auto *loop = any_cast<const Loop *>(&unit))
    return functions.contains((*loop)->getHeader()->getParent());
  const auto *component = any_cast<const LazyCallGraph::SCC *>(&unit);
  return component != nullptr && all_of(**component, [&](const LazyCallGraph::Node &node) {
           return functions.contains(&node.getFunction());
         });
}

Error run_passes_except_on(const Functions &skipped, Module &module, TargetMachine *machine,
                           StringRef pipeline) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PassInstrumentationCallbacks callbacks;
  OptNoneInstrumentation skip_optnone(false);
  skip_optnone.registerCallbacks(callbacks);
  callbacks.registerShouldRunOptionalPassCallback(
      [&](StringRef /*pass*/, const Any &unit) { return !is_within(unit, skipped); });

  PassBuilder builder(machine, PipelineTuningOptions(), std::nullopt, &callbacks);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  ModulePassManager passes;
  if (Error error = builder.parsePassPipeline(passes, pipeline)) return error;
  passes.run(module, modules);
  return Error::success();
}

Error optimise_unfinished_code(Module &module, TargetMachine &machine) {
  const auto finished = find_finished_code(module);
  // Constant propagation between functions changes even those that are marked optnone.
  if (recorded_settings(module).level == 0 && all_of(module, [&](Function &function) {
        return function.isDeclaration() || finished.contains(&function);
      })) {
    return Error::success();
  }
  // Passes over the whole module would specialise or delete a function if they saw all its callers.
  const SmallVector<Function *> internal(
      make_filter_range(finished, std::mem_fn(&Function::hasLocalLinkage)));
  for (Function *function : internal) function->setLinkage(GlobalValue::ExternalLinkage);
  if (Error error = run_passes_except_on(finished, module, &machine, "default<O3>")) return error;
  for (Function *function : internal) function->setLinkage(GlobalValue::InternalLinkage);
  return run_passes(module, &machine, "globaldce");
}

}  // namespace

Error run_passes(Module &module, TargetMachine *machine, StringRef pipeline) {
  return run_passes_except_on(SmallPtrSet<Function *, 1>(), module, machine, pipeline);
}

Expected<std::unique_ptr<TargetMachine>> create_machine(Module &module, StringRef processor,
                                                        StringRef features,
                                                        std::optional<CodeModel::Model> model) {
  std::string problem;
  const Target *target = TargetRegistry::lookupTarget(module.getTargetTriple(), problem);
  if (target == nullptr) return createStringError(problem);
  TargetOptions settings;
  settings.UseInitArray = true;
  // ptxas does not take a separate directory in a .file directive.
  settings.MCOptions.MCUseDwarfDirectory = MCTargetOptions::DisableDwarfDirectory;
  std::unique_ptr<TargetMachine> machine(
      target->createTargetMachine(module.getTargetTriple(), processor, features, settings,
                                  Reloc::PIC_, model, CodeGenOptLevel::Aggressive));
  module.setDataLayout(machine->createDataLayout());
  return machine;
}

Expected<std::unique_ptr<TargetMachine>> optimise(Module &module, StringRef processor,
                                                  StringRef features) {
  auto machine = create_machine(module, processor, features);
  if (!machine) return machine.takeError();
  if (Error error = optimise_unfinished_code(module, **machine)) return error;
  return machine;
}

Expected<std::string> generate_code(Module &module, TargetMachine &machine, CodeGenFileType type) {
  if (module.getTargetTriple().isNVPTX()) for_each(module, widen_copies);
  SmallString<0> code;
  raw_svector_ostream stream(code);
  BackEndPasses passes(module);
  passes.add(new TargetLibraryInfoWrapperPass(module.getTargetTriple()));
  if (machine.addPassesToEmitFile(passes, stream, nullptr, type)) {
    return createStringError("cannot generate code for " + module.getTargetTriple().str());
  }
  passes.run(module);
  if (module.getContext().getDiagHandlerPtr()->HasErrors) {
    return createStringError("code generation failed for " + machine.getTargetCPU());
  }
  return code.str().str();
}

Error write_code(Module &module, TargetMachine &machine, CodeGenFileType type, StringRef path) {
  Expected<std::string> code = generate_code(module, machine, type);
  return code ? write_file(path, *code) : code.takeError();
}

Error write_ir(const Module &module, StringRef path) {
  return writeToOutput(path, [&](raw_ostream &out) {
    out << module;
    return Error::success();
  });
}

}  // namespace hostrpc::link
