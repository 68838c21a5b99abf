// Where a program's own code ends and the code that carries its host calls begins, and what keeps
// that code from costing a kernel anything (docs/internals/cold-calls.md).
#pragma once

#include <llvm/IR/InstrTypes.h>
#include <llvm/Pass.h>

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

// parking.cpp. Returns whether `function` has changed.
bool park_live_values(llvm::Function &function);
// The pass must run just before instruction selection: earlier, the reloaded values would hide
// address spaces and induction variables from the back end.
llvm::Pass *create_parking_pass();

// register_limit.cpp. `own` is what the kernel needs without the call path. The limit is never
// above one that the user set, in the source or in `ptxas_arguments`.
void limit_registers(llvm::Function &kernel, unsigned own,
                     llvm::ArrayRef<std::string> ptxas_arguments);
// Must precede the runtime's link, which inlines the call that tells a team's wrapper apart.
void mark_team_wrappers(llvm::Module &program);

// undefined_values.cpp. Puts zero in place of `undef` and `poison` throughout the call path.
void define_call_path_values(llvm::Module &module);

}  // namespace hostrpc::link
