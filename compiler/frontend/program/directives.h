// A whole program's OpenMP directives.
#pragma once

#include <clang/AST/DeclGroup.h>

namespace hostrpc::frontend {

// Refuses the directives for other devices, and prepares the rest. It must precede code generation.
void prepare_directives(clang::DeclGroupRef declarations);

}  // namespace hostrpc::frontend
