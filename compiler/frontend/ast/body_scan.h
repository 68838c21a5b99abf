// Looks at the user's code in the device pass, before CodeGen does.
//
// A virtual call would read the host object's table on the device. So it is pointed at a twin of
// its method that is not virtual, and the host's wrapper reads the table instead.
#pragma once

#include <clang/AST/Type.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SetVector.h>

namespace clang {
class CallExpr;
class CXXMethodDecl;
class Sema;
}  // namespace clang

namespace hostrpc::frontend {

class BodyScan {
 public:
  void scan(clang::Sema &sema, clang::Decl &decl);

  // Null unless `function` is such a twin.
  const clang::CXXMethodDecl *virtual_method(const clang::Decl *function) const {
    return methods_.lookup(function);
  }

  // The types of the pointers to host functions that the code makes.
  llvm::ArrayRef<const clang::FunctionProtoType *> host_pointer_types() const {
    return pointer_types_.getArrayRef();
  }

 private:
  class Visitor;

  llvm::DenseMap<const clang::Decl *, const clang::CXXMethodDecl *> methods_;
  llvm::DenseMap<const clang::CXXMethodDecl *, clang::CXXMethodDecl *> twins_;
  llvm::SetVector<const clang::FunctionProtoType *> pointer_types_;
};

// Whether the call, or else the function's address, goes through the table.
bool is_dispatched(const clang::FunctionDecl &function, const clang::CallExpr *call);

}  // namespace hostrpc::frontend
