// CodeGen emits a kernel as soon as it has been read, but its statements can be planned only at the
// end of the file, once templates are instantiated. Until then CodeGen sees no body.
#pragma once

#include <clang/AST/Decl.h>
#include <llvm/ADT/MapVector.h>

namespace hostrpc::frontend {

class HeldBodies {
 public:
  void hold(clang::FunctionDecl &function) {
    if (!is_released_ && !function.isDefaulted()) bodies_.try_emplace(&function, nullptr);
  }

  // These come before and after each of CodeGen's turns.
  void hide() {
    for (auto &[function, body] : bodies_) {
      if (body == nullptr) body = function->getBody();
      function->setBody(nullptr);
    }
  }
  void show() {
    for (auto &[function, body] : bodies_) function->setBody(std::exchange(body, nullptr));
  }

  // Returns the functions, for CodeGen to be given again.
  std::vector<clang::FunctionDecl *> release() {
    is_released_ = true;
    const auto released = std::exchange(bodies_, {});
    return {released.keys().begin(), released.keys().end()};
  }

 private:
  llvm::MapVector<clang::FunctionDecl *, clang::Stmt *> bodies_;
  bool is_released_ = false;
};

}  // namespace hostrpc::frontend
