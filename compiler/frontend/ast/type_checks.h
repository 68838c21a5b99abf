// Finds the types that cannot cross between the device and the host.
#pragma once

#include <clang/AST/Type.h>

#include <string>

namespace clang {
class CallExpr;
}

namespace hostrpc::frontend {

// Why a function of this type cannot be called, or nothing. `call` adds its variadic arguments and
// its callbacks, and may be null.
std::string unsupported_type(const clang::ASTContext &context, const clang::FunctionProtoType &type,
                             llvm::ArrayRef<clang::QualType> parameters,
                             const clang::CallExpr *call);

}  // namespace hostrpc::frontend
