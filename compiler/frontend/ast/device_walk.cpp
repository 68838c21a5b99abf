#include "compiler/frontend/ast/device_walk.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/ExprConcepts.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaCUDA.h>

#include "compiler/frontend/ast/library_builtins.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

// clang's version for the device, made of builtins, would print to stdout. The host's has the same
// symbol.
bool reports_library_assertion(const FunctionDecl &function) {
  return function.getIdentifier() != nullptr && function.getName() == "__glibcxx_assert_fail" &&
         function.isInStdNamespace() && function.getNumParams() != 0;
}

class DeviceWalk {
 public:
  explicit DeviceWalk(Sema &sema, const WalkRules *rules = nullptr) : sema_(sema), rules_(rules) {}

  std::vector<const Decl *> reached() const { return {reached_.begin(), reached_.end()}; }

  void add_roots(llvm::ArrayRef<const Decl *> roots, llvm::ArrayRef<const Stmt *> regions) {
    reached_.insert_range(roots);
    for (const Stmt *region : regions) walk(region);
  }

  void add_roots(const Decl *decl) {
    if (isa<NamespaceDecl, LinkageSpecDecl>(decl)) {
      for (const Decl *member : cast<DeclContext>(decl)->decls()) add_roots(member);
    } else if (decl->isTemplated() || decl->isInvalidDecl()) {
      return;
    } else if (const auto *function = dyn_cast<FunctionDecl>(decl)) {
      if (is_always_emitted(*function)) reach(function);
    } else if (const auto *record = dyn_cast<CXXRecordDecl>(decl)) {
      if (has_own_virtual_table(*record)) reach_virtual_table(*record);
    } else if (isa<VarDecl>(decl) && has_written_device_attribute(*decl)) {
      reach(decl);
    }
  }

  DeviceCode run() {
    for (size_t next = 0; next < reached_.size(); ++next) {
      user_ = reached_[next];
      if (const auto *function = dyn_cast<FunctionDecl>(user_)) {
        walk_function(*function);
      } else {
        walk_variable(*cast<VarDecl>(user_));
      }
    }
    return {reached(), std::move(uses_), std::move(pointer_calls_), std::move(pointer_comparisons_),
            std::move(try_blocks_)};
  }

 private:
  static bool has_written_device_attribute(const Decl &decl) {
    const auto *constant = decl.getAttr<CUDAConstantAttr>();
    return decl.hasAttr<CUDADeviceAttr>() || (constant != nullptr && !constant->isImplicit());
  }

  bool is_always_emitted(const FunctionDecl &function) const {
    if (!function.doesThisDeclarationHaveABody()) return false;
    const CUDAFunctionTarget target = sema_.CUDA().IdentifyTarget(&function);
    if (target == CUDAFunctionTarget::Host) return false;
    return target == CUDAFunctionTarget::Global || function.hasAttr<UsedAttr>() ||
           !isDiscardableGVALinkage(sema_.Context.GetGVALinkageForFunction(&function));
  }

  // Other classes get their table wherever an object is constructed.
  bool has_own_virtual_table(const CXXRecordDecl &record) const {
    if (!record.isThisDeclarationADefinition() || !record.isDynamicClass()) return false;
    const CXXMethodDecl *key = sema_.Context.getCurrentKeyFunction(&record);
    return (key != nullptr && key->hasBody()) ||
           record.getTemplateSpecializationKind() == TSK_ExplicitInstantiationDefinition;
  }

  void reach(const Decl *definition) {
    if (definition != nullptr) reached_.insert(definition);
  }

  bool is_hosts(const FunctionDecl &function) const {
    return rules_ != nullptr ? rules_->is_hosts(function)
                             : sema_.CUDA().IdentifyTarget(&function) == CUDAFunctionTarget::Host;
  }

  void use_function(const FunctionDecl *function, SourceLocation at,
                    const CallExpr *call = nullptr) {
    if (function == nullptr || function->isTrivial()) return;
    if (is_hosts(*function) || is_printf(*function)) {
      uses_.push_back({function, call, user_, at});
    } else if (sema_.getLangOpts().CUDAIsDevice && reports_library_assertion(*function)) {
      uses_.push_back({function, call, user_, at, nullptr, true});
    } else {
      reach(function->getDefinition());
    }
  }

  void use(const ValueDecl *decl, NonOdrUseReason not_used, SourceLocation at) {
    use_function(dyn_cast<FunctionDecl>(decl), at);
    const auto *variable = dyn_cast<VarDecl>(decl);
    if (variable == nullptr || not_used != NOUR_None || !variable->hasGlobalStorage()) return;
    // Another file may define an `extern const` for the device, or only for the host.
    const SemaCUDA::CUDAVariableTarget target = sema_.CUDA().IdentifyTarget(variable);
    if (target == SemaCUDA::CVT_Host ||
        (target == SemaCUDA::CVT_Both && variable->getAnyInitializer() == nullptr &&
         !variable->isStaticLocal()) ||
        variable->getTLSKind() != VarDecl::TLS_None) {
      uses_.push_back({variable, nullptr, user_, at});
    } else {
      reach(variable->getInitializingDeclaration());
    }
  }

  void destroy(QualType type, SourceLocation at) {
    if (type.isNull()) return;
    const CXXRecordDecl *record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
    if (record != nullptr && record->hasDefinition()) use_function(record->getDestructor(), at);
  }

  // A device variable's initialiser runs in the compiler, so only what its value refers to is
  // device code.
  void walk_variable(const VarDecl &variable) {
    const Expr *initializer = variable.getInit();
    if (initializer == nullptr || initializer->isValueDependent()) return;
    const APValue *value = variable.evaluateValue();
    if (value == nullptr) return walk(initializer);
    for_each_address(
        *value, [&](const ValueDecl *target) { use(target, NOUR_None, variable.getLocation()); });
    if (const auto *record = variable.getType()->getBaseElementTypeUnsafe()->getAsCXXRecordDecl()) {
      reach_virtual_table(*record);
    }
  }

  // CodeGen writes the body of the function that a lambda converts to.
  void reach_lambda(const CXXMethodDecl &invoker) {
    const CXXRecordDecl &lambda = *invoker.getParent();
    const FunctionDecl *body = lambda.getLambdaCallOperator();
    if (const TemplateArgumentList *arguments = invoker.getTemplateSpecializationArgs()) {
      void *place = nullptr;
      body =
          lambda.getDependentLambdaCallOperator()->findSpecialization(arguments->asArray(), place);
    }
    use_function(body, invoker.getLocation());
  }

  void reach_unless_host(const FunctionDecl *function) {
    if (function != nullptr && !is_hosts(*function)) reach(function->getDefinition());
  }

  void walk_function(const FunctionDecl &function) {
    if (rules_ != nullptr) rules_->visit(const_cast<FunctionDecl &>(function));
    walk(function.getBody());
    const auto *method = dyn_cast<CXXMethodDecl>(&function);
    if (method != nullptr && method->isLambdaStaticInvoker()) reach_lambda(*method);
    if (const auto *constructor = dyn_cast<CXXConstructorDecl>(&function)) {
      for (const CXXCtorInitializer *initializer : constructor->inits())
        walk(initializer->getInit());
      reach_virtual_table(*constructor->getParent());
    } else if (const auto *destructor = dyn_cast<CXXDestructorDecl>(&function)) {
      const CXXRecordDecl &record = *destructor->getParent();
      reach_unless_host(destructor->getOperatorDelete());
      if (record.isUnion()) return;
      for (const FieldDecl *field : record.fields())
        destroy(field->getType(), field->getLocation());
      for (const CXXBaseSpecifier &base : record.bases())
        destroy(base.getType(), base.getBeginLoc());
    }
  }

  // The device's table leaves out the host's methods.
  void reach_virtual_table(const CXXRecordDecl &record) {
    for (const CXXMethodDecl *method : record.methods()) {
      if (method->isVirtual()) reach_unless_host(method);
    }
    for (const CXXBaseSpecifier &base : record.bases()) {
      reach_virtual_table(*base.getType()->getAsCXXRecordDecl());
    }
  }

  // The host pass shares the code of __host__ __device__ functions, and must leave it as it is.
  void use_builtin(const CallExpr &call) {
    if (!sema_.getLangOpts().CUDAIsDevice || rules_ != nullptr || call.getBuiltinCallee() == 0)
      return;
    redirect_builtin(const_cast<CallExpr &>(call), user_);
    if (const FunctionDecl *function = host_function_of(*call.getDirectCallee()))
      uses_.push_back({function, &call, user_, call.getExprLoc(), nullptr, true});
  }

  void walk_call(const CallExpr &call) {
    use_builtin(call);
    const Expr *callee = call.getCallee()->IgnoreParenImpCasts();
    if (call.getDirectCallee() == nullptr || !isa<DeclRefExpr, MemberExpr>(callee)) {
      if (call.getCallee()->getType()->isFunctionPointerType() || isa<CXXMemberCallExpr>(call))
        pointer_calls_.push_back({&call, user_});
      walk(callee);
    } else {
      use_function(call.getDirectCallee(), call.getExprLoc(), &call);
      if (const auto *member = dyn_cast<MemberExpr>(callee)) walk(member->getBase());
    }
    if (call.isUnevaluatedBuiltinCall(sema_.Context)) return;
    for (const Expr *argument : call.arguments()) walk(argument);
  }

  // Handles the nodes whose evaluated parts are not simply their children.
  bool walk_special(const Stmt *node) {
    if (const auto *call = dyn_cast<CallExpr>(node)) {
      walk_call(*call);
    } else if (const auto *lambda = dyn_cast<LambdaExpr>(node)) {
      for (const Expr *capture : lambda->capture_inits()) walk(capture);
    } else if (const auto *argument = dyn_cast<CXXDefaultArgExpr>(node)) {
      walk(argument->getExpr());
    } else if (const auto *initializer = dyn_cast<CXXDefaultInitExpr>(node)) {
      walk(initializer->getExpr());
    } else if (const auto *loop = dyn_cast<ArrayInitLoopExpr>(node)) {
      walk(loop->getCommonExpr()->getSourceExpr());
      walk(loop->getSubExpr());
    } else if (const auto *attempt = dyn_cast<CXXTryStmt>(node)) {
      // No exception reaches a handler on the device, so none is emitted.
      try_blocks_.push_back(attempt->getTryLoc());
      walk(attempt->getTryBlock());
    } else if (const auto *region = dyn_cast<CapturedStmt>(node)) {
      walk(region->getCapturedStmt());
    } else if (const auto *branch = dyn_cast<IfStmt>(node); branch && branch->isConstexpr()) {
      walk(branch->getInit());
      walk(branch->getNondiscardedCase(sema_.Context).value_or(nullptr));
    } else {
      return isa<UnaryExprOrTypeTraitExpr, CXXNoexceptExpr, CXXTypeidExpr, RequiresExpr,
                 ConstantExpr>(node);
    }
    return true;
  }

  void note_uses(const Stmt *node) {
    const SourceLocation at = node->getBeginLoc();
    if (const auto *name = dyn_cast<DeclRefExpr>(node)) {
      use(name->getDecl(), name->isNonOdrUse(), at);
    } else if (const auto *member = dyn_cast<MemberExpr>(node)) {
      use(member->getMemberDecl(), member->isNonOdrUse(), member->getMemberLoc());
    } else if (const auto *construction = dyn_cast<CXXConstructExpr>(node)) {
      use_function(construction->getConstructor(), at);
    } else if (const auto *inherited = dyn_cast<CXXInheritedCtorInitExpr>(node)) {
      use_function(inherited->getConstructor(), at);
    } else if (const auto *temporary = dyn_cast<CXXBindTemporaryExpr>(node)) {
      destroy(temporary->getType(), at);
    } else if (const auto *creation = dyn_cast<CXXNewExpr>(node)) {
      use_function(creation->getOperatorNew(), at);
    } else if (const auto *deletion = dyn_cast<CXXDeleteExpr>(node)) {
      destroy(deletion->getDestroyedType(), at);
      use_function(deletion->getOperatorDelete(), at);
    } else if (const auto *comparison = dyn_cast<BinaryOperator>(node)) {
      if (comparison->isEqualityOp() && comparison->getLHS()->getType()->isFunctionPointerType())
        pointer_comparisons_.push_back(comparison->getExprLoc());
    } else if (const auto *list = dyn_cast<InitListExpr>(node)) {
      walk(list->getArrayFiller());
    } else if (const auto *statement = dyn_cast<DeclStmt>(node)) {
      for (const Decl *decl : statement->decls()) note_local(dyn_cast<VarDecl>(decl));
    }
  }

  void note_local(const VarDecl *variable) {
    if (variable == nullptr) return;
    destroy(variable->getType(), variable->getLocation());
    if (const auto *decomposition = dyn_cast<DecompositionDecl>(variable)) {
      for (const BindingDecl *binding : decomposition->flat_bindings()) {
        if (const VarDecl *holder = binding->getHoldingVar()) walk(holder->getInit());
      }
    }
    if (const auto *cleanup = variable->getAttr<CleanupAttr>()) {
      use_function(cleanup->getFunctionDecl(), variable->getLocation());
    }
  }

  void walk(const Stmt *node) {
    if (node == nullptr || walk_special(node)) return;
    note_uses(node);
    for (const Stmt *child : node->children()) walk(child);
  }

  Sema &sema_;
  const WalkRules *rules_;
  llvm::SetVector<const Decl *> reached_;
  const Decl *user_ = nullptr;
  std::vector<HostUse> uses_;
  std::vector<PointerUse> pointer_calls_;
  std::vector<SourceLocation> pointer_comparisons_;
  std::vector<SourceLocation> try_blocks_;
};

}  // namespace

void for_each_address(const APValue &value, llvm::function_ref<void(const ValueDecl *)> visit) {
  const auto visit_parts = [&](unsigned count, auto part) {
    for (unsigned i = 0; i < count; ++i) for_each_address(part(i), visit);
  };
  const ValueDecl *target = nullptr;
  if (value.isLValue()) {
    target = value.getLValueBase().dyn_cast<const ValueDecl *>();
  } else if (value.isMemberPointer()) {
    target = value.getMemberPointerDecl();
  } else if (value.isUnion() && value.getUnionField() != nullptr) {
    for_each_address(value.getUnionValue(), visit);
  } else if (value.isStruct()) {
    visit_parts(value.getStructNumBases(),
                [&](unsigned i) -> auto & { return value.getStructBase(i); });
    visit_parts(value.getStructNumFields(),
                [&](unsigned i) -> auto & { return value.getStructField(i); });
  } else if (value.isArray()) {
    visit_parts(value.getArrayInitializedElts(),
                [&](unsigned i) -> auto & { return value.getArrayInitializedElt(i); });
    if (value.hasArrayFiller()) for_each_address(value.getArrayFiller(), visit);
  }
  if (target != nullptr) visit(target);
}

DeviceCode find_device_code(Sema &sema, llvm::ArrayRef<Decl *> definitions) {
  DeviceWalk walk(sema);
  for (const Decl *decl : definitions) walk.add_roots(decl);
  return walk.run();
}

std::vector<const Decl *> find_device_roots(Sema &sema, llvm::ArrayRef<Decl *> definitions) {
  DeviceWalk walk(sema);
  for (const Decl *decl : definitions) walk.add_roots(decl);
  return walk.reached();
}

void walk_device_functions(Sema &sema, llvm::ArrayRef<const Decl *> roots,
                           llvm::ArrayRef<const Stmt *> regions, const WalkRules &rules) {
  DeviceWalk walk(sema, &rules);
  walk.add_roots(roots, regions);
  walk.run();
}

void for_each_definition(Decl &decl, llvm::function_ref<void(FunctionDecl &)> visit) {
  if (isa<NamespaceDecl, LinkageSpecDecl>(decl)) {
    for (Decl *member : cast<DeclContext>(decl).decls()) for_each_definition(*member, visit);
  }
  auto *function = dyn_cast<FunctionDecl>(&decl);
  if (function != nullptr && function->doesThisDeclarationHaveABody() && !function->isTemplated() &&
      !function->isInvalidDecl())
    visit(*function);
}

bool is_printf(const FunctionDecl &function) {
  return function.getIdentifier() != nullptr &&
         (function.getName() == "printf" || function.getName() == "vprintf") &&
         function.isExternC();
}

}  // namespace hostrpc::frontend
