// Gives the calls that need the kernel's own memory their device code, from device-rt/adapters.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "compiler/pass/host_rpc.h"

namespace hostrpc::pass {

// That code makes host calls of its own, so this comes before they are looked for.
llvm::Error adapt_calls(llvm::Module &program, const Options &options);

// Calls an adapter on behalf of the function that the source names.
llvm::CallInst *call_adapter(llvm::IRBuilder<> &builder, llvm::StringRef adapter,
                             llvm::StringRef source_name, llvm::Type *result,
                             llvm::ArrayRef<llvm::Value *> arguments);

}  // namespace hostrpc::pass
