// Asks clang how the device passes a function's structs, which its IR does not show.
#pragma once

#include <clang/AST/Type.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <llvm/IR/LLVMContext.h>

#include "common/contracts/signature.h"

namespace hostrpc::frontend {

class DeviceAbi {
 public:
  explicit DeviceAbi(clang::CompilerInstance &compiler) : compiler_(compiler) {}

  // `signature` is that of `type`, with or without `this`. NVPTX's way needs no record.
  contracts::Signature complete(contracts::Signature signature,
                                const clang::FunctionProtoType &type);

 private:
  clang::CompilerInstance &compiler_;
  llvm::LLVMContext context_;
  std::unique_ptr<clang::CodeGenerator> generator_;  // Emits nothing.
};

}  // namespace hostrpc::frontend
