// A consumer that stands next to CodeGen's.
#pragma once

#include <clang/AST/DeclGroup.h>
#include <clang/Sema/SemaConsumer.h>

namespace hostrpc::frontend {

// Calls on_event() for each callback in which CodeGen may emit something.
class CodeGenNeighbour : public clang::SemaConsumer {
 public:
  bool HandleTopLevelDecl(clang::DeclGroupRef /*decls*/) override {
    on_event();
    return true;
  }
  void HandleInlineFunctionDefinition(clang::FunctionDecl * /*function*/) override { on_event(); }
  void HandleTagDeclDefinition(clang::TagDecl * /*tag*/) override { on_event(); }
  void HandleCXXStaticMemberVarInstantiation(clang::VarDecl * /*variable*/) override { on_event(); }
  void CompleteTentativeDefinition(clang::VarDecl * /*variable*/) override { on_event(); }
  void HandleVTable(clang::CXXRecordDecl * /*record*/) override { on_event(); }

 protected:
  virtual void on_event() = 0;
};

}  // namespace hostrpc::frontend
