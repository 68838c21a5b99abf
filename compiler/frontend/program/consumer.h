// The front end's part in --main-on-device: it records the source types of what a file only
// declares.
#pragma once

#include <clang/AST/ASTConsumer.h>

#include "compiler/frontend/ast/relaxation.h"
#include "compiler/frontend/record/unit.h"

namespace hostrpc::frontend {

// Reports an error if the file cannot be part of a whole program.
std::unique_ptr<clang::ASTConsumer> make_program_consumer(clang::CompilerInstance &compiler,
                                                          std::shared_ptr<Relaxation> relaxation,
                                                          std::shared_ptr<Unit> unit);

}  // namespace hostrpc::frontend
