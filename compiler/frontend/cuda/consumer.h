// The clang plugin's part in a compilation of CUDA or HIP. It stands ahead of CodeGen.
#pragma once

#include <clang/AST/ASTConsumer.h>

#include "compiler/frontend/ast/relaxation.h"
#include "compiler/frontend/record/unit.h"
#include "compiler/frontend/statements/held_bodies.h"

namespace hostrpc::frontend {

std::unique_ptr<clang::ASTConsumer> make_cuda_consumer(clang::CompilerInstance &compiler,
                                                       std::shared_ptr<Relaxation> relaxation,
                                                       std::shared_ptr<HeldBodies> held,
                                                       std::shared_ptr<Unit> unit);

}  // namespace hostrpc::frontend
