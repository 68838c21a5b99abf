// A host function that wins a call inside decltype or sizeof is never called, but it changes a type
// or a constant without a trace. This finds such calls, so that they are checked like the others.
#pragma once

#include "compiler/frontend/ast/device_walk.h"
#include "compiler/frontend/ast/relaxation.h"

namespace hostrpc::frontend {

// Every written call of a host function in `function`, evaluated or not, and in the aliases and
// constants that it names.
std::vector<HostUse> find_written_host_calls(clang::Sema &sema, Relaxation &relaxation,
                                             const clang::FunctionDecl &function);

}  // namespace hostrpc::frontend
