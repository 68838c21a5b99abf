// Host functions take part in overload resolution here, so one could win a call that plain clang
// gives to a device function. This finds that device function.
#include <clang/AST/ExprCXX.h>
#include <clang/Sema/Overload.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaCUDA.h>

#include "compiler/frontend/checks/checks.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;
using Candidates = llvm::SetVector<NamedDecl *>;

void add_named(const DeclContext &context, DeclarationName name, Candidates &candidates) {
  for (NamedDecl *found : context.getRedeclContext()->lookup(name)) {
    candidates.insert(found->getUnderlyingDecl());
  }
}

void add_members(const CXXRecordDecl &record, DeclarationName name, Candidates &candidates) {
  if (!record.hasDefinition()) return;
  add_named(record, name, candidates);
  for (const CXXBaseSpecifier &base : record.bases())
    add_members(*base.getType()->getAsCXXRecordDecl(), name, candidates);
}

using Scopes = llvm::SetVector<const DeclContext *>;

void add_with_imports(Scopes &scopes, DeclarationName name, Candidates &candidates) {
  for (size_t next = 0; next < scopes.size(); ++next) {
    add_named(*scopes[next], name, candidates);
    for (const UsingDirectiveDecl *directive : scopes[next]->using_directives()) {
      scopes.insert(directive->getNominatedNamespace());
    }
  }
}

void add_block_scope_imports(const Stmt *node, DeclarationName name, Scopes &scopes,
                             Candidates &candidates) {
  if (node == nullptr) return;
  for (const Stmt *child : node->children())
    add_block_scope_imports(child, name, scopes, candidates);
  const auto *statement = dyn_cast<DeclStmt>(node);
  if (statement == nullptr) return;
  for (Decl *decl : statement->decls()) {
    if (const auto *directive = dyn_cast<UsingDirectiveDecl>(decl)) {
      scopes.insert(directive->getNominatedNamespace());
    } else if (auto *import = dyn_cast<UsingDecl>(decl); import && import->getDeclName() == name) {
      for (UsingShadowDecl *shadow : import->shadows()) candidates.insert(shadow->getTargetDecl());
    } else if (auto *local = dyn_cast<FunctionDecl>(decl); local && local->getDeclName() == name) {
      candidates.insert(local);
    }
  }
}

// The parser's scopes are gone by now. This ignores hiding and order, which can only add
// candidates.
void add_visible(const FunctionDecl &caller, DeclarationName name, Candidates &candidates) {
  Scopes scopes;
  for (const DeclContext *context = &caller; context != nullptr; context = context->getParent()) {
    if (const auto *function = dyn_cast<FunctionDecl>(context)) {
      add_block_scope_imports(function->getBody(), name, scopes, candidates);
    } else if (context->isFileContext()) {
      scopes.insert(context);
    }
  }
  add_with_imports(scopes, name, candidates);
}

// Too many candidates can only cause an error, never a wrong call.
Candidates same_named(Sema &sema, const HostUse &use, llvm::ArrayRef<Expr *> arguments) {
  Candidates candidates;
  const DeclarationName name = use.used->getDeclName();
  const Expr *callee = use.call != nullptr ? use.call->getCallee()->IgnoreParenImpCasts() : nullptr;
  const auto *reference = dyn_cast_or_null<DeclRefExpr>(callee);
  const auto *member = dyn_cast_or_null<MemberExpr>(callee);
  const NamedDecl *found = use.used;
  if (reference != nullptr) found = reference->getFoundDecl();
  if (member != nullptr) found = member->getFoundDecl().getDecl();
  add_named(*found->getDeclContext(), name, candidates);
  // Members and free functions compete for an operator.
  const bool is_operator = isa_and_nonnull<CXXOperatorCallExpr>(use.call);
  if (const CXXRecordDecl *left =
          is_operator ? arguments.front()->getType()->getAsCXXRecordDecl() : nullptr) {
    add_members(*left, name, candidates);
  }
  if (reference == nullptr || (found->isCXXClassMember() && !is_operator)) return candidates;

  const auto &caller = cast<FunctionDecl>(*use.user);
  // Instantiation does not keep the count of candidates.
  const bool may_be_overloaded =
      reference->hadMultipleCandidates() || caller.getTemplateInstantiationPattern() != nullptr;
  if (const NestedNameSpecifier qualifier = reference->getQualifier()) {
    const bool is_namespace = qualifier.getKind() == NestedNameSpecifier::Kind::Namespace;
    Scopes scopes;
    scopes.insert(is_namespace ? static_cast<const DeclContext *>(
                                     qualifier.getAsNamespaceAndPrefix().Namespace->getNamespace())
                               : sema.Context.getTranslationUnitDecl());
    if (may_be_overloaded) add_with_imports(scopes, name, candidates);
    return candidates;
  }
  if (may_be_overloaded) add_visible(caller, name, candidates);
  ADLResult by_argument;
  sema.ArgumentDependentLookup(name, use.location, arguments, by_argument);
  candidates.insert(by_argument.begin(), by_argument.end());
  return candidates;
}

llvm::SmallVector<Expr *> written_arguments(const CallExpr *call) {
  llvm::SmallVector<Expr *> arguments;
  if (call == nullptr) return arguments;
  for (const Expr *argument : call->arguments()) {
    if (argument->isDefaultArgument()) break;
    arguments.push_back(const_cast<Expr *>(argument->IgnoreUnlessSpelledInSource()));
  }
  return arguments;
}

bool is_viable(Sema &sema, const HostUse &use, NamedDecl *candidate,
               llvm::ArrayRef<Expr *> arguments) {
  TemplateArgumentListInfo template_arguments;
  const Expr *callee = use.call->getCallee()->IgnoreParenImpCasts();
  if (const auto *reference = dyn_cast<DeclRefExpr>(callee)) {
    reference->copyTemplateArgumentsInto(template_arguments);
  } else {
    cast<MemberExpr>(callee)->copyTemplateArgumentsInto(template_arguments);
  }
  // For a method this judges the arguments alone, as if any object would do.
  if (isa<CXXOperatorCallExpr>(use.call) && candidate->isCXXClassMember())
    arguments = arguments.drop_front();
  OverloadCandidateSet set(use.location, OverloadCandidateSet::CSK_Normal);
  const DeclAccessPair access = DeclAccessPair::make(candidate, AS_public);
  if (auto *pattern = dyn_cast<FunctionTemplateDecl>(candidate)) {
    sema.AddTemplateOverloadCandidate(pattern, access, &template_arguments, arguments, set);
  } else {
    sema.AddOverloadCandidate(cast<FunctionDecl>(candidate), access, arguments, set);
  }
  OverloadCandidateSet::iterator best = nullptr;
  return set.BestViableFunction(sema, use.location, best) != OR_No_Viable_Function;
}

}  // namespace

const FunctionDecl *find_device_rival(Sema &sema, const HostUse &use) {
  const auto *user = dyn_cast<FunctionDecl>(use.user);
  if (user == nullptr) return nullptr;
  const Sema::ContextRAII in_caller(sema, const_cast<FunctionDecl *>(user));
  const auto arguments = written_arguments(use.call);
  for (NamedDecl *candidate : same_named(sema, use, arguments)) {
    const FunctionDecl *function = candidate->getAsFunction();
    // clang takes a deleted function for the device's too, but no call could have meant it.
    if (function == nullptr || function->isImplicit() || function->isDeleted()) continue;
    const CUDAFunctionTarget target = sema.CUDA().IdentifyTarget(function);
    if (target != CUDAFunctionTarget::Device && target != CUDAFunctionTarget::HostDevice) continue;
    // An address could be that of any overload, and constructors are refused anyway.
    if (use.call == nullptr || is_viable(sema, use, candidate, arguments)) return function;
  }
  return nullptr;
}

}  // namespace hostrpc::frontend
