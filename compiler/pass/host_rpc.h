// The host-rpc pass, which runs the steps of prepare/, plan/ and emit/ in that order.
#pragma once

#include <llvm/IR/Module.h>

#include "compiler/pass/plan/call_table.h"
#include "compiler/pass/plan/options.h"

namespace hostrpc::pass {

// Forwards to the host each function that `program`, a whole device program, leaves undefined.
llvm::Error forward_host_calls(llvm::Module &program, const Options &options, CallTable &table);

// Gives an architecture that has no host calls the variables that the host expects of the image.
llvm::Error match_other_architectures(llvm::Module &program, CallTable &table);

}  // namespace hostrpc::pass
