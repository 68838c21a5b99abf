// Reads what the source says of a host function, and device IR does not keep.
#pragma once

#include <clang/AST/DeclCXX.h>
#include <clang/AST/Mangle.h>

#include "common/contracts/signature.h"
#include "compiler/frontend/ast/device_walk.h"

namespace hostrpc::frontend {

// signature.cpp

// The qualified name, without template arguments, as --hostrpc-forward-only takes it.
std::string source_name(const clang::ValueDecl &decl);
bool is_from_system_header(const clang::FunctionDecl &function);
// Whether the source says that the function is the host's, rather than saying nothing.
bool is_meant_for_host(const clang::FunctionDecl &function);
// Whether the C library's function has a version for the device, as strlen does.
bool runs_on_device(const clang::FunctionDecl &function);
bool is_on_host(const clang::FunctionDecl &function);  // hostrpc::on_host.
bool is_standard_stream(const clang::VarDecl &variable);
// Whether the link is certain to find the variable by its name.
bool has_host_symbol(const clang::VarDecl &variable);
// Whether kernels may read and assign the variable, as they may optind.
bool is_library_variable(const clang::VarDecl &variable);
bool is_va_list(clang::QualType type);
// The types as they are written, except that CUDA's vprintf gets the C library's.
std::vector<clang::QualType> parameter_types(const clang::FunctionDecl &function);
contracts::Signature signature_of(const clang::FunctionDecl &function);
contracts::Signature signature_of(const clang::ASTContext &context,
                                  const clang::FunctionProtoType &type);
// The value of records::kFormat.
std::string format_record(const clang::FunctionDecl &function);

contracts::Shape shape_of(const clang::ASTContext &context, clang::QualType type);
// The same for what a pointer or a reference points to.
contracts::Shape pointee_shape(const clang::ASTContext &context, clang::QualType pointer);

// structs.cpp

// Adds the type to `structs`, with all that its pointers lead to. Returns nothing if it holds none.
// `known` has the canonical type of each of the structs.
std::optional<uint32_t> add_struct(const clang::ASTContext &context, clang::QualType type,
                                   std::vector<contracts::Struct> &structs,
                                   std::vector<const clang::Type *> &known);
// The name by which contracts know a struct.
std::string struct_name(const clang::RecordDecl &record);

// views.cpp

struct Scalar {
  clang::QualType type;
  uint64_t offset;
};
// In the order of their offsets. Of a long array only the first elements are listed.
std::vector<Scalar> scalars_of(const clang::ASTContext &context, clang::QualType type);

struct View {
  Scalar pointer;
  contracts::Terms size;  // In bytes.
};
// Nothing unless the type is a span, a string_view, an initializer_list or an mdspan.
std::optional<View> as_view(const clang::ASTContext &context, clang::QualType type);

// host_symbol.cpp

std::string host_symbol(clang::ASTNameGenerator &symbols, const clang::FunctionDecl &function);
// A declaration like `function`, of another type, that no lookup finds. A twin is never virtual.
clang::FunctionDecl *declare_twin(const clang::FunctionDecl &function, clang::QualType type);

// host_abi.cpp

constexpr uint64_t kMostBitsInRegisters = 128;

// A struct of C has no bases.
llvm::ArrayRef<clang::CXXBaseSpecifier> bases_of(const clang::RecordDecl &record);
// Calls `visit` for each scalar in `type`, with its offset in bits and its width if it is a bit
// field. An array of more than `most_bits` is represented by its first element.
using PartVisitor =
    llvm::function_ref<void(clang::QualType part, uint64_t offset, unsigned bit_width)>;
void for_each_part(const clang::ASTContext &context, clang::QualType type, PartVisitor visit,
                   uint64_t offset = 0, uint64_t most_bits = kMostBitsInRegisters);
// contracts::Type::passing, by the x86-64 System V ABI.
std::string host_passing(const clang::ASTContext &context, clang::QualType type);

// type_checks.cpp

// Why a function of this type cannot be called, or nothing. `call` adds its variadic arguments and
// its callbacks, and may be null.
std::string unsupported_type(const clang::ASTContext &context, const clang::FunctionProtoType &type,
                             llvm::ArrayRef<clang::QualType> parameters,
                             const clang::CallExpr *call);
// The same for one value, as a sentence that lacks its subject.
std::string unsupported_argument(const clang::ASTContext &context, clang::QualType type,
                                 const clang::Expr &value);
std::string unsupported_result(const clang::ASTContext &context, clang::QualType type);

}  // namespace hostrpc::frontend
