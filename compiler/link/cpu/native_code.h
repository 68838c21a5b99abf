// Optimises, compiles and links IR for the host's processor.
#pragma once

#include <llvm-c/TargetMachine.h>

#include <memory>

#include "compiler/link/cpu/image_builder.h"

namespace hostrpc::cpu {

class NativeTarget {
 public:
  static llvm::Expected<NativeTarget> create();

  // Gives `program` the host's triple and data layout.
  void adopt(llvm::Module &program) const;
  llvm::Error optimise(llvm::Module &program) const;
  llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> link_image(llvm::Module &program,
                                                                 llvm::StringRef entry,
                                                                 const ImageOptions &options) const;

 private:
  explicit NativeTarget(LLVMTargetMachineRef machine)
      : machine_(machine, LLVMDisposeTargetMachine) {}

  std::shared_ptr<LLVMOpaqueTargetMachine> machine_;
};

}  // namespace hostrpc::cpu
