// Reads what the source says of a host function, and device IR does not keep.
#pragma once

#include <string>

#include "common/contracts/signature.h"
#include "compiler/frontend/ast/device_walk.h"

namespace clang {
class ASTContext;
class FunctionProtoType;
class QualType;
class VarDecl;
}  // namespace clang

namespace hostrpc::frontend {

// Qualified, without template arguments, and as --hostrpc-forward-only takes it.
std::string source_name(const clang::ValueDecl &decl);

bool is_from_system_header(const clang::FunctionDecl &function);
// Such as optind, which kernels may read and assign.
bool is_library_variable(const clang::VarDecl &variable);
bool is_va_list(clang::QualType type);

// As they are written, except that CUDA's vprintf gets the C library's.
std::vector<clang::QualType> parameter_types(const clang::FunctionDecl &function);

contracts::Signature signature_of(const clang::FunctionDecl &function);
contracts::Signature signature_of(const clang::ASTContext &context,
                                  const clang::FunctionProtoType &type);

// The value of records::kFormat.
std::string format_record(const clang::FunctionDecl &function);

}  // namespace hostrpc::frontend
