#include "compiler/frontend/statements/effects.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>

#include "common/contracts/contract_set.h"
#include "compiler/frontend/ast/signature.h"
#include "compiler/frontend/checks/checks.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

// The variable that holds the object, or null if a pointer leads to it.
const DeclRefExpr *holding_variable(const Expr &object) {
  const Expr *inner = object.IgnoreParenImpCasts();
  if (const auto *member = dyn_cast<MemberExpr>(inner))
    return member->isArrow() ? nullptr : holding_variable(*member->getBase());
  if (const auto *element = dyn_cast<ArraySubscriptExpr>(inner)) {
    const Expr &base = *element->getBase()->IgnoreParenImpCasts();
    return base.getType()->isArrayType() ? holding_variable(base) : nullptr;
  }
  return dyn_cast<DeclRefExpr>(inner);
}

bool follows_pointer(const Stmt &node) {
  if (const auto *member = dyn_cast<MemberExpr>(&node)) {
    return (member->isArrow() && !isa<CXXThisExpr>(member->getBase()->IgnoreParenImpCasts())) ||
           member->getMemberDecl()->getType()->isReferenceType();
  }
  if (const auto *element = dyn_cast<ArraySubscriptExpr>(&node))
    return !element->getBase()->IgnoreParenImpCasts()->getType()->isArrayType();
  const auto *operation = dyn_cast<UnaryOperator>(&node);
  return operation != nullptr && operation->getOpcode() == UO_Deref &&
         !isa<CXXThisExpr>(operation->getSubExpr()->IgnoreParenImpCasts());
}

const Expr *written_by(const Stmt &node) {
  if (const auto *binary = dyn_cast<BinaryOperator>(&node))
    return binary->isAssignmentOp() ? binary->getLHS() : nullptr;
  const auto *unary = dyn_cast<UnaryOperator>(&node);
  return unary != nullptr && unary->isIncrementDecrementOp() ? unary->getSubExpr() : nullptr;
}

bool is_library(const FunctionDecl &function) {
  return function.isTrivial() || function.getBuiltinID() != 0 || is_from_system_header(function);
}

}  // namespace

void for_each_evaluated(const Stmt *node, llvm::function_ref<void(const Stmt &)> visit) {
  if (node == nullptr || isa<UnaryExprOrTypeTraitExpr, ConstantExpr, CXXThrowExpr>(node)) return;
  if (const FunctionDecl *callee = callee_of(*node); callee != nullptr && callee->isNoReturn())
    return;
  visit(*node);
  const auto *lambda = dyn_cast<LambdaExpr>(node);
  const FunctionTemplateDecl *generic =
      lambda != nullptr ? lambda->getDependentCallOperator() : nullptr;
  for (const Stmt *child : node->children()) {
    if (generic == nullptr || child != lambda->getBody()) for_each_evaluated(child, visit);
  }
  if (generic == nullptr) return;
  for (const FunctionDecl *instance : generic->specializations())
    for_each_evaluated(instance->getBody(), visit);
}

Effects::Set Effects::of_write(const Expr &target, const Variables &variables) {
  const DeclRefExpr *variable = holding_variable(target);
  if (variable != nullptr && variables.is_private(*variable)) return 0;
  const bool is_hosts = (variable != nullptr && variables.is_hosts(*variable)) ||
                        sides_.is_host_class(target.getType());
  return is_hosts ? kWritesHost : kWritesMemory;
}

Effects::Set Effects::of_users_function(const FunctionDecl &function, Trust trust) {
  if (trust != Trust::kByCode) return trust == Trust::kFull ? 0 : kAll;
  return of_function(function);
}

Effects::Set Effects::of_lifetime(QualType type, Trust trust, bool is_only_destroyed) {
  const CXXRecordDecl *record = class_of(type);
  if (record == nullptr || !in_lifetime_.insert(record).second) return 0;
  Set effects = 0;
  const auto add = [&](QualType part) { effects |= of_lifetime(part, trust, is_only_destroyed); };
  if (sides_.is_in_cxx_library(*record)) {
    for (const QualType argument : type_arguments(*record)) add(argument);
    if (is_stream(type)) effects |= kUsesStreams;
  } else {
    for (const CXXMethodDecl *method : record->methods()) {
      if (method->isUserProvided() && !is_library(*method) &&
          (isa<CXXDestructorDecl>(method) ||
           (isa<CXXConstructorDecl>(method) && !is_only_destroyed)))
        effects |= of_users_function(*method, trust);
    }
    for (const CXXBaseSpecifier &base : record->bases()) add(base.getType());
    for (const FieldDecl *field : record->fields()) add(field->getType());
  }
  in_lifetime_.erase(record);
  return effects;
}

// The library makes and destroys objects of the user's classes, as std::make_unique does.
Effects::Set Effects::of_elements(const Stmt &node, const FunctionDecl &callee, Trust trust) {
  const auto *method = dyn_cast<CXXMethodDecl>(&callee);
  const Expr &call = cast<Expr>(node);
  QualType owner = call.getType();
  if (method != nullptr && method->isInstance() && !method->isConst() && !call.isGLValue() &&
      !isa<CXXConstructorDecl>(method))
    owner = method->getFunctionObjectParameterType();
  return (call.isPRValue() && !is_stream(owner) && sides_.is_host_class(owner))
             ? of_lifetime(owner, trust, false)
             : 0;
}

Effects::Set Effects::of_argument(const Expr &argument, bool is_printed,
                                  const Variables &variables) {
  const QualType type = argument.getType();
  if (is_stream(innermost(type))) return kUsesStreams | (is_printed ? 0 : kSetsErrno);
  if (argument.isGLValue() && !isa<MaterializeTemporaryExpr>(argument)) {
    return (sides_.is_host_class(type) ? kReadsHost : 0) |
           (type.isConstQualified() ? 0 : of_write(argument, variables));
  }
  if (!type->isPointerType() || type->isFunctionPointerType() || is_printed) return 0;
  const bool is_written = !type->getPointeeType().isConstQualified();
  if (sides_.is_host_class(type->getPointeeType()))
    return kReadsHost | (is_written ? kWritesHost : 0);
  return kReadsMemory | kFollowsPointers | (is_written ? kWritesMemory : 0);
}

Effects::Set Effects::of_library_call(const Stmt &node, const FunctionDecl &callee,
                                      const Variables &variables) {
  const bool has_state = sides_.of(callee) == Side::kHost && !runs_on_device(callee) &&
                         !sides_.has_device_namesake(callee) &&
                         (callee.isExternC() || !sides_.is_in_cxx_library(callee));
  if (callee.getIdentifier() != nullptr && callee.getName() == "__errno_location")
    return kNamesErrno;
  Set effects = has_state ? kUsesStreams | kSetsErrno : 0;
  // Another library's function may finish with a buffer that it was given earlier, as MPI_Wait
  // does.
  const auto is_pointer = [](const Expr *argument) { return argument->getType()->isPointerType(); };
  if (has_state && contracts::library().first_named(callee.getNameAsString()) == nullptr &&
      llvm::any_of(arguments_of(node), is_pointer))
    effects |= kIsUnseen;
  for (const Expr *argument : arguments_of(node))
    effects |= of_argument(*argument, prints(cast<Expr>(node)), variables);
  return effects;
}

Effects::Set Effects::of_call(const Stmt &node, const FunctionDecl &callee, Trust trust,
                              const Variables &variables) {
  if (is_library(callee))
    return of_library_call(node, callee, variables) | of_elements(node, callee, trust);
  const auto *method = dyn_cast<CXXMethodDecl>(&callee);
  const bool is_unknown = trust == Trust::kByCode && method != nullptr && method->isVirtual();
  return (is_unknown ? kOfUnseenCode : of_users_function(callee, trust)) |
         (isa<CXXConstructExpr>(node) ? of_lifetime(cast<Expr>(node).getType(), trust, true) : 0);
}

Effects::Set Effects::of_name(const DeclRefExpr &name, Trust trust, const Variables &variables) {
  // A manipulator is called by the library.
  if (const auto *function = dyn_cast<FunctionDecl>(name.getDecl()))
    return is_library(*function) ? 0 : of_users_function(*function, trust);
  if (has_managed_mark(*name.getDecl())) return kSharesMemory;
  return variables.is_hosts(name) && !is_stream(name.getType()) ? kReadsHost : 0;
}

Effects::Set Effects::of_node(const Stmt &node, Trust trust, const Variables &variables) {
  if (const FunctionDecl *callee = callee_of(node)) return of_call(node, *callee, trust, variables);
  if (isa<CallExpr>(node)) return trust == Trust::kFull ? 0 : kOfUnseenCode;
  if (const auto *temporary = dyn_cast<CXXBindTemporaryExpr>(&node))
    return is_stream(temporary->getType()) ? 0 : of_lifetime(temporary->getType(), trust, true);
  if (const auto *deletion = dyn_cast<CXXDeleteExpr>(&node))
    return of_lifetime(deletion->getDestroyedType(), trust, true);
  if (isa<AsmStmt, AtomicExpr>(node)) return kReadsMemory | kWritesMemory | kFollowsPointers;
  if (const Expr *target = written_by(node)) return of_write(*target, variables);
  if (follows_pointer(node)) return kReadsMemory | kFollowsPointers;
  if (const auto *name = dyn_cast<DeclRefExpr>(&node)) return of_name(*name, trust, variables);
  const auto *load = dyn_cast<CastExpr>(&node);
  if (load == nullptr || load->getCastKind() != CK_LValueToRValue) return 0;
  const DeclRefExpr *variable = holding_variable(*load->getSubExpr());
  const bool is_apart =
      variable != nullptr && (variables.is_private(*variable) || variables.is_hosts(*variable));
  return is_apart ? 0 : kReadsMemory;
}

const ValueDecl *Effects::device_need_of(const Stmt &node) {
  // The `threadIdx` of `threadIdx.x` is behind one of these.
  const auto *hidden = dyn_cast<OpaqueValueExpr>(&node);
  const auto *name =
      dyn_cast_or_null<DeclRefExpr>(hidden != nullptr ? hidden->getSourceExpr() : &node);
  const ValueDecl *used = name != nullptr ? name->getDecl() : callee_of(node);
  if (const auto *function = dyn_cast_or_null<FunctionDecl>(used)) {
    if (sides_.of(*function) == Side::kDevice)
      return sides_.has_host_namesake(*function) ? nullptr : function;
    return is_library(*function) ? nullptr : study(*function).device_need;
  }
  const auto *variable = dyn_cast_or_null<VarDecl>(used);
  return variable != nullptr && name->isNonOdrUse() == NOUR_None &&
                 sides_.is_device_variable(*variable)
             ? variable
             : nullptr;
}

const Effects::Known &Effects::study(const FunctionDecl &function) {
  const auto [entry, is_new] = known_.try_emplace(function.getCanonicalDecl());
  Known &known = entry->second;
  if (!is_new) return known;
  const FunctionDecl *definition = function.getDefinition();
  if (definition == nullptr || definition->getBody() == nullptr) {
    if (function.isDefaulted()) return known;
    const bool is_hosts = sides_.of(function) == Side::kHost;
    known.effects = is_hosts ? kOfUnseenCode : kReadsMemory | kWritesMemory | kFollowsPointers;
    if (!is_hosts) known.unseen.insert(&function);
    return known;
  }
  const auto is_own = [&](const DeclRefExpr &name) {
    const auto *variable = dyn_cast<VarDecl>(name.getDecl());
    return variable != nullptr && variable->hasLocalStorage() &&
           !variable->getType()->isReferenceType() && !name.refersToEnclosingVariableOrCapture();
  };
  const auto is_hosts = [&](const DeclRefExpr &name) {
    const auto *variable = dyn_cast<VarDecl>(name.getDecl());
    return variable != nullptr && name.isNonOdrUse() == NOUR_None &&
           sides_.is_host_variable(*variable, false);
  };
  const auto add = [&](const Stmt &node) {
    known.effects |= of_node(node, Trust::kByCode, {is_own, is_hosts});
    if (known.device_need == nullptr) known.device_need = device_need_of(node);
    const FunctionDecl *callee = callee_of(node);
    if (callee != nullptr && !is_library(*callee) && callee->getDefinition() != definition)
      known.unseen.insert_range(study(*callee).unseen);
  };
  for_each_evaluated(definition->getBody(), add);
  if (const auto *constructor = dyn_cast<CXXConstructorDecl>(definition)) {
    for (const CXXCtorInitializer *initializer : constructor->inits())
      for_each_evaluated(initializer->getInit(), add);
  }
  constexpr Set kThroughHostsPointer = kReadsHost | kFollowsPointers | kWritesMemory;
  if ((known.effects & kThroughHostsPointer) == kThroughHostsPointer)
    known.effects |= kSharesMemory;
  if ((known.effects & kReadsHost) != 0) known.effects = with_host_memory(known.effects);
  return known;
}

Effects::Set Effects::of_function(const FunctionDecl &function) { return study(function).effects; }

const ValueDecl *Effects::device_need(const FunctionDecl &function) {
  return study(function).device_need;
}

void Effects::add_unseen_functions(const Stmt *node,
                                   llvm::SetVector<const FunctionDecl *> &unseen) {
  for_each_evaluated(node, [&](const Stmt &inner) {
    const FunctionDecl *callee = callee_of(inner);
    if (callee != nullptr && !is_library(*callee)) unseen.insert_range(study(*callee).unseen);
  });
}

}  // namespace hostrpc::frontend
