// LLVM's optimiser and back ends.
#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>
#include <llvm/Target/TargetMachine.h>

namespace hostrpc::link {

// `pipeline` is in opt's syntax.
llvm::Error run_passes(llvm::Module &module, llvm::TargetMachine *machine,
                       llvm::StringRef pipeline);

// The back end for the module's triple, whose data layout the module takes.
llvm::Expected<std::unique_ptr<llvm::TargetMachine>> create_machine(
    llvm::Module &module, llvm::StringRef processor, llvm::StringRef features,
    std::optional<llvm::CodeModel::Model> model = std::nullopt);

// Leaves functions from -O0 and finished code as they are. Returns the back end.
llvm::Expected<std::unique_ptr<llvm::TargetMachine>> optimise(llvm::Module &module,
                                                              llvm::StringRef processor,
                                                              llvm::StringRef features);

llvm::Expected<std::string> generate_code(llvm::Module &module, llvm::TargetMachine &machine,
                                          llvm::CodeGenFileType type);

llvm::Error write_code(llvm::Module &module, llvm::TargetMachine &machine,
                       llvm::CodeGenFileType type, llvm::StringRef path);
llvm::Error write_ir(const llvm::Module &module, llvm::StringRef path);

// back_end_settings.cpp
struct BackEndSettings {
  static constexpr unsigned kHighestLevel = 3;

  unsigned level = kHighestLevel;  // As in -O2.
  bool fuses_freely = false;       // Also the multiplications and additions that are not marked.
};
// The highest level of any unit in `program`, and free fusion only if each unit allows it.
BackEndSettings recorded_settings(const llvm::Module &program);

// vector_copies.cpp
void widen_copies(llvm::Function &function);

// finished_code.cpp
llvm::SmallPtrSet<llvm::Function *, 16> find_finished_code(llvm::Module &module);

}  // namespace hostrpc::link
