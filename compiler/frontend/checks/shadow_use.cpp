// On the host, the name of a device variable stands for a placeholder that holds nothing. clang
// lets host code read it, so a function that lacks its __device__ would quietly compute with zeros.
#include <clang/AST/ExprCXX.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaCUDA.h>

#include "compiler/frontend/checks/checks.h"

namespace hostrpc::frontend {

using namespace clang;

const ValueDecl *find_device_variable(Sema &sema, Relaxation &relaxation,
                                      const FunctionDecl &function) {
  llvm::SetVector<const Stmt *> nodes;
  nodes.insert(function.getBody());
  for (size_t next = 0; next < nodes.size(); ++next) {
    const Stmt *node = nodes[next];
    if (node == nullptr || isa<UnaryExprOrTypeTraitExpr>(node)) continue;
    if (const auto *name = dyn_cast<DeclRefExpr>(node); name && name->isNonOdrUse() == NOUR_None) {
      const auto *variable = dyn_cast<VarDecl>(name->getDecl());
      if (variable != nullptr && variable->isFileVarDecl() && !has_managed_mark(*variable) &&
          sema.CUDA().IdentifyTarget(variable) == SemaCUDA::CVT_Device) {
        return variable;
      }
    }
    const auto *call = dyn_cast<CallExpr>(node);
    if (const FunctionDecl *callee = call != nullptr ? call->getDirectCallee() : nullptr) {
      // The placeholder is there for the toolkit's functions, such as cudaMemcpyToSymbol.
      if (relaxation.in_toolkit(callee->getLocation())) continue;
      if (sema.CUDA().IdentifyTarget(callee) == CUDAFunctionTarget::Host &&
          !relaxation.keeps_stock_rules(callee->getLocation())) {
        nodes.insert(callee->getBody());
      }
    }
    // A lambda may be a kernel's.
    if (!isa<LambdaExpr>(node)) nodes.insert(node->child_begin(), node->child_end());
  }
  return nullptr;
}

}  // namespace hostrpc::frontend
