// Makes the declarations and expressions that both sides' halves of a statement are built from.
#pragma once

#include "compiler/frontend/statements/plan.h"

namespace hostrpc::frontend {

class Builder {
 public:
  Builder(clang::ASTContext &context, clang::SourceLocation at) : context_(context), at_(at) {}

  // A function with C linkage that no lookup finds.
  clang::FunctionDecl *function(llvm::StringRef symbol, clang::QualType result,
                                llvm::ArrayRef<clang::QualType> parameters) const;
  clang::FunctionDecl *function_for(const Statement &statement, llvm::StringRef symbol) const;
  // A struct with one field, whose definition the caller completes; and a value of it.
  clang::RecordDecl *start_struct(llvm::StringRef name, clang::QualType field) const;
  clang::Expr *initialise(const clang::RecordDecl &record, clang::Expr *field) const;
  clang::CompoundStmt *block(llvm::ArrayRef<clang::Stmt *> statements) const;

  clang::Expr *name(clang::ValueDecl &decl) const;
  clang::Expr *call(clang::FunctionDecl &function, llvm::ArrayRef<clang::Expr *> arguments) const;
  clang::Expr *load(clang::Expr *object) const;
  clang::Expr *cast(clang::Expr *value, clang::QualType type, clang::CastKind kind) const;
  clang::Expr *null_pointer() const;
  clang::Expr *comma(clang::Expr *first, clang::Expr *second) const;
  clang::Expr *full_expression(clang::Expr *value) const;

  // Convert between an expression and the value of type `carrier` that crosses for it.
  clang::Expr *to_carrier(clang::Expr *value, clang::QualType carrier) const;
  clang::Expr *from_carrier(clang::Expr *carrier, const clang::Expr &original) const;
  // The bytes of a value or an object, as an object of another type.
  clang::Expr *reinterpret(clang::Expr *value, clang::QualType type) const;
  // The object of that type at a `void *`.
  clang::Expr *object_at(clang::Expr *address, clang::QualType type,
                         clang::ExprValueKind kind = clang::VK_LValue) const;

 private:
  clang::QualType may_alias(clang::QualType type) const;
  clang::QualType carrier_of_address(const clang::Expr &value) const;

  clang::ASTContext &context_;
  clang::SourceLocation at_;
};

}  // namespace hostrpc::frontend
