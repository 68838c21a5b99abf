// Finds the host functions that a contract's counts call.
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>

#include "compiler/frontend/ast/signature.h"
#include "compiler/frontend/record/user_contracts.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

using Declarations = llvm::SetVector<const NamedDecl *>;

// What `scope` has of that name, also through using-directives and unnamed namespaces.
Declarations members_named(const DeclContext &scope, llvm::StringRef name) {
  Declarations found;
  llvm::SetVector<const DeclContext *> scopes;
  scopes.insert(scope.getRedeclContext()->getPrimaryContext());
  for (size_t i = 0; i < scopes.size() && found.empty(); ++i) {
    if (scopes[i]->isFunctionOrMethod()) continue;
    for (const NamedDecl *decl : scopes[i]->lookup(&scope.getParentASTContext().Idents.get(name)))
      found.insert(cast<NamedDecl>(decl->getUnderlyingDecl()->getCanonicalDecl()));
    for (const UsingDirectiveDecl *directive : scopes[i]->using_directives())
      scopes.insert(directive->getNominatedNamespace()->getPrimaryContext());
  }
  return found;
}

Declarations find_qualified(const DeclContext &scope, llvm::StringRef name) {
  const auto [first, rest] = name.split("::");
  Declarations found = members_named(scope, first);
  if (rest.empty()) return found;
  for (const NamedDecl *decl : found) {
    if (const auto *alias = dyn_cast<NamespaceAliasDecl>(decl)) decl = alias->getNamespace();
    if (isa<NamespaceDecl, RecordDecl>(decl)) return find_qualified(*cast<DeclContext>(decl), rest);
  }
  return {};
}

// As in C++, the innermost scope that has the name hides the others.
Declarations find_from(const FunctionDecl &function, llvm::StringRef name) {
  for (const DeclContext *scope = function.getDeclContext(); scope != nullptr;
       scope = scope->getParent()) {
    if (Declarations found = find_qualified(*scope, name); !found.empty()) return found;
  }
  return {};
}

bool is_plain_host_function(const NamedDecl *decl) {
  const auto *function = dyn_cast<FunctionDecl>(decl);
  return function != nullptr && !function->isCXXInstanceMember() && !function->isDeleted() &&
         !function->isConsteval() && !function->isMultiVersion() &&
         !function->isTemplateInstantiation() && !function->getReturnType()->isUndeducedType() &&
         function->getType()->getAs<FunctionProtoType>() != nullptr &&
         !function->hasAttr<CUDAGlobalAttr>() &&
         (function->hasAttr<CUDAHostAttr>() || !function->hasAttr<CUDADeviceAttr>());
}

// Leaves the one function that `call` means in `found`, or else says why there is none.
std::string choose(Declarations &found, const contracts::Expression &call) {
  if (found.empty()) return "nothing here declares it; include its header";
  found.remove_if(std::not_fn(is_plain_host_function));
  if (found.empty())
    return "it is not a plain host function with a prototype; call it from one that is";
  if (found.size() > 1) {
    found.remove_if([&](const NamedDecl *decl) {
      return cast<FunctionDecl>(decl)->getNumParams() != call.operands.size();
    });
  }
  return found.size() == 1 ? ""
                           : "it is overloaded; call it from a function with a name of its own";
}

}  // namespace

void UserContracts::declare_count_functions(contracts::Entry &entry, const FunctionDecl &function) {
  for (const contracts::Expression *call : host_calls(entry)) {
    contracts::CountFunction &described = entry.functions[call->name];
    Declarations found = find_from(function, call->name);
    described.problem = choose(found, *call);
    if (!described.problem.empty()) continue;
    const FunctionDecl &called = *cast<FunctionDecl>(found.front())->getMostRecentDecl();
    described.signature = signature_of(called);
    described.symbol = host_symbol(symbols_, called);
    if (!called.isExternallyVisible()) described.symbol = exported_name(described.symbol, unit_);
    std::vector<const FunctionDecl *> &known = count_functions_[function.getCanonicalDecl()];
    if (!llvm::is_contained(known, &called)) known.push_back(&called);
  }
}

std::vector<const FunctionDecl *> UserContracts::count_functions(const FunctionDecl &function) {
  const auto [known, is_new] = count_functions_.try_emplace(function.getCanonicalDecl());
  if (is_new) find(function, false);
  return known->second;
}

}  // namespace hostrpc::frontend
