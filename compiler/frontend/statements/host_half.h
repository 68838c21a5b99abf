// Defines the generated functions, in the host's compilation.
#pragma once

#include "compiler/frontend/statements/plan.h"

namespace clang {
class CompilerInstance;
}

namespace hostrpc::frontend {

void emit_statement(clang::CompilerInstance &compiler, const Statement &statement,
                    llvm::StringRef symbol);
// Of a function that destroys and frees what a Statement::Result::kNewObject has made.
void emit_destruction(clang::CompilerInstance &compiler, clang::QualType type,
                      clang::SourceLocation at, llvm::StringRef symbol);

}  // namespace hostrpc::frontend
