// How the host passes a struct by value, which device IR does not show.
#pragma once

#include <clang/AST/DeclCXX.h>

#include <string>

namespace hostrpc::frontend {

// None for a struct of C.
llvm::ArrayRef<clang::CXXBaseSpecifier> bases_of(const clang::RecordDecl &record);

// Calls `visit` for each scalar in `type`, with its offset in bits and its width if it is a bit
// field. An array too large for any register is represented by its first element.
using PartVisitor =
    llvm::function_ref<void(clang::QualType part, uint64_t offset, unsigned bit_width)>;
void for_each_part(const clang::ASTContext &context, clang::QualType type, PartVisitor visit,
                   uint64_t offset = 0);

// contracts::Type::passing, by the x86-64 System V ABI.
std::string host_passing(const clang::ASTContext &context, clang::QualType type);

}  // namespace hostrpc::frontend
