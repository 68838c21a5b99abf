// Where functions run, and where variables and the objects of a class live. The host's and the
// device's compilation of a file must get the same answers.
#pragma once

#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/DenseSet.h>

#include "compiler/frontend/ast/library_types.h"
#include "compiler/frontend/ast/relaxation.h"

namespace hostrpc::frontend {

enum class Side : uint8_t { kHost, kDevice, kBoth };

// `<<` or `>>` with a stream on its left.
bool is_stream_operator(const clang::CallExpr &call);
bool prints(const clang::Expr &expr);  // The same for `<<` alone.
// Whether a value of the type may be an address, or hold one.
bool holds_addresses(const clang::ASTContext &context, clang::QualType type);
// The function that a call or a construction names, or null.
const clang::FunctionDecl *callee_of(const clang::Stmt &node);
// With the object of a method first.
llvm::SmallVector<const clang::Expr *> arguments_of(const clang::Stmt &node);

class Sides {
 public:
  Sides(clang::Sema &sema, Relaxation &relaxation);

  clang::Sema &sema() const { return sema_; }
  clang::ASTContext &context() const { return context_; }
  bool is_openmp() const { return !context_.getLangOpts().CUDA; }
  bool keeps_stock_rules(const clang::Decl &decl) const;
  bool is_in_cxx_library(const clang::Decl &decl) const;

  Side of(const clang::FunctionDecl &function);
  // Whether clang would compile the function for the device, even if it then could not.
  bool has_device_code(const clang::FunctionDecl &function) const;
  // Whether a library has the function, and means the same by it on both sides.
  bool is_portable(const clang::FunctionDecl &function) const;
  // Whether the same call could name a function of either side, as that of sqrt does.
  bool has_device_namesake(const clang::FunctionDecl &function) const;
  bool has_host_namesake(const clang::FunctionDecl &function) const;

  // For a variable with static storage. OpenMP's regions map those that they name.
  bool is_host_variable(const clang::VarDecl &variable, bool is_in_region) const;
  bool is_device_variable(const clang::VarDecl &variable) const;

  // Whether the objects that device code makes of the type live on the host.
  bool is_host_class(clang::QualType type);
  // The rest is for OpenMP.

  // Whether the device could make and destroy an object of the type, even if it is shared.
  bool is_device_container(clang::QualType type);
  // Makes host classes of the containers that the type leads to. The device could run their code,
  // but has met objects of the host's.
  void share(clang::QualType type);
  // For a global variable of which a region has its own copy.
  void add_mapped(const clang::VarDecl &variable) { mapped_.insert(variable.getCanonicalDecl()); }
  bool is_mapped(const clang::VarDecl &variable) const {
    return mapped_.contains(variable.getCanonicalDecl());
  }

 private:
  bool has_namesake(const clang::FunctionDecl &function, bool is_for_device,
                    bool has_same_type = false) const;
  bool is_always_host_class(clang::QualType type);
  bool has_host_destructor(const clang::CXXRecordDecl &record);
  bool reaches_host_code(const clang::FunctionDecl &function);

  clang::Sema &sema_;
  clang::ASTContext &context_;
  Relaxation &relaxation_;
  llvm::DenseSet<const clang::CXXRecordDecl *> shared_;
  llvm::DenseSet<const clang::VarDecl *> mapped_;
  llvm::DenseMap<const clang::CXXRecordDecl *, bool> is_host_class_;
  llvm::DenseMap<const clang::FunctionDecl *, bool> reaches_host_code_;
};

}  // namespace hostrpc::frontend
