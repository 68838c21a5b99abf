// Where a program's own code ends and the code that carries its host calls begins.
#pragma once

#include <llvm/IR/InstrTypes.h>

#include "compiler/pass/ir/call_graph.h"

namespace hostrpc::link {

using pass::reachable_from;

// A wrapper, or a function that waits for earlier calls.
bool is_call_path_entry(const llvm::Function &function);

bool reaches_call_path(const llvm::Function &function);

// Whether the function that holds `call` cannot return without making it.
bool is_unconditional(const llvm::CallBase &call);

// Whether `function` is an entry to the call path, or cannot return without calling one.
bool always_calls_host(const llvm::Function &function);

}  // namespace hostrpc::link
