// The host's name for a function, which the device pass mangles differently if it takes a va_list.
#pragma once

#include <clang/AST/Mangle.h>

namespace hostrpc::frontend {

std::string host_symbol(clang::ASTNameGenerator &symbols, const clang::FunctionDecl &function);

// A declaration like `function`, of another type, that no lookup finds. It is never virtual.
clang::FunctionDecl *declare_twin(const clang::FunctionDecl &function, clang::QualType type);

}  // namespace hostrpc::frontend
