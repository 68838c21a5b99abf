// With OpenMP, clang runs no pass while it has the host's source. So the symbols that the link
// expects of a host object (compiler/common/records.h) are made as declarations.
#pragma once

#include "compiler/frontend/record/unit.h"

namespace clang {
class CompilerInstance;
}

namespace hostrpc::frontend {

// The unit's id, and an alias for each of its callees that has internal linkage.
void define_host_symbols(clang::CompilerInstance &compiler, const Unit &unit);

}  // namespace hostrpc::frontend
