// The two variables through which the host and an image's kernels find each other.
#pragma once

#include "compiler/pass/ir/diagnostics.h"
#include "compiler/pass/plan/call_table.h"

namespace hostrpc::pass {

bool uses_binding(const llvm::Module &program);

// Defines the wire::Binding, or gives it its final size, and makes stdin, stdout, stderr and the
// addresses of host functions its fields.
void define_binding(llvm::Module &program, const CallTable &table, Diagnostics &diagnostics);

// Defines the wire::GlobalTable, which is empty unless `filled`.
void define_globals_table(llvm::Module &program, CallTable &table, bool filled);

}  // namespace hostrpc::pass
