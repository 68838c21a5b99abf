// The pass reads a call as NVPTX has it: each struct argument is one pointer to a copy, and a
// struct result is a struct or is in memory. Other devices spread structs over several values.
#pragma once

#include <llvm/IR/Module.h>

namespace hostrpc::pass {

// Rewrites the host calls whose recorded signature says that the device did so.
void make_aggregates_whole(llvm::Module &program);

}  // namespace hostrpc::pass
