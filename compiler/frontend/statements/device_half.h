// Puts calls of the generated functions into device code.
#pragma once

#include "compiler/frontend/statements/builder.h"

namespace hostrpc::frontend {

class DeviceHalf {
 public:
  explicit DeviceHalf(clang::ASTContext &context) : context_(context) {}

  void replace(const Statement &statement, clang::FunctionDecl &function);
  // The object's initialiser has been replaced already. `destroy` takes the object's address.
  void replace(const HostObject &object, clang::FunctionDecl &destroy);
  void finish(const FunctionPlan &plan);

  // One of these comes last. The host's compilation follows the same code, but emits the source as
  // it was.
  void commit();
  void undo();

 private:
  void assign(clang::Stmt **slot, clang::Stmt *node);
  clang::Expr *new_address(clang::Expr &initializer, const Builder &build);
  clang::CXXRecordDecl *make_holder(clang::FunctionDecl &destroy, clang::SourceLocation at);

  clang::ASTContext &context_;
  unsigned num_holders_ = 0;
  std::vector<clang::VarDecl *> variables_;
  std::vector<std::function<void()>> undo_;
};

}  // namespace hostrpc::frontend
