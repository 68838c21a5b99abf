// The clang plugin's part in a compilation with OpenMP offloading. It stands ahead of CodeGen.
#pragma once

#include <clang/AST/ASTConsumer.h>

#include "compiler/frontend/ast/relaxation.h"
#include "compiler/frontend/record/unit.h"

namespace hostrpc::frontend {

// OpenMP allows the calls as it is, so `relaxation` only says whose a header is.
std::unique_ptr<clang::ASTConsumer> make_openmp_consumer(clang::CompilerInstance &compiler,
                                                         std::shared_ptr<Relaxation> relaxation,
                                                         std::shared_ptr<Unit> unit);

}  // namespace hostrpc::frontend
