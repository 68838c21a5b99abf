// What a statement cannot do, and the mend for each.
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>

#include "compiler/frontend/ast/signature.h"
#include "compiler/frontend/statements/plan.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

std::string quoted(QualType type, const ASTContext &context) {
  return "'" + type.getUnqualifiedType().getAsString(context.getPrintingPolicy()) + "'";
}

const Expr &outermost_object(const Expr &part) {
  const Expr *object = part.IgnoreParenImpCasts();
  for (const auto *member = dyn_cast<MemberExpr>(object);
       member != nullptr && !member->getMemberDecl()->getType()->isReferenceType() &&
       (!member->isArrow() || isa<CXXThisExpr>(member->getBase()->IgnoreParenImpCasts()));
       member = dyn_cast<MemberExpr>(object))
    object = member->getBase()->IgnoreParenImpCasts();
  return *object;
}

// A launch copies the bytes of its arguments, and destroys the originals without waiting.
bool is_from_launch(const Scope &scope, const DeclRefExpr &name) {
  const auto *variable = dyn_cast<VarDecl>(name.getDecl());
  const auto *owner =
      variable != nullptr ? dyn_cast<FunctionDecl>(variable->getDeclContext()) : nullptr;
  if (owner == nullptr || !variable->hasLocalStorage() || scope.sides().is_openmp()) return false;
  if (isa<ParmVarDecl>(variable) && owner->hasAttr<CUDAGlobalAttr>())
    return !variable->getType()->isReferenceType();
  const auto *lambda = dyn_cast<CXXMethodDecl>(&scope.function());
  return lambda != nullptr && lambda->getParent()->isLambda() &&
         scope.sides().of(*owner) == Side::kHost &&
         llvm::any_of(lambda->getParent()->captures(), [&](const LambdaCapture &capture) {
           return capture.getCaptureKind() == LCK_ByCopy && capture.getCapturedVar() == variable;
         });
}

// Whether the method, or one that it calls on the same object, names a member of a host class.
bool uses_host_member(Sides &sides, const FunctionDecl &method,
                      llvm::DenseSet<const FunctionDecl *> &seen) {
  bool uses = false;
  if (!seen.insert(&method).second) return false;
  for_each_evaluated(method.getBody(), [&](const Stmt &node) {
    const auto *member = dyn_cast<MemberExpr>(&node);
    if (member == nullptr || !isa<CXXThisExpr>(outermost_object(*member))) return;
    const auto *other = dyn_cast<FunctionDecl>(member->getMemberDecl());
    uses |= other != nullptr ? uses_host_member(sides, *other, seen)
                             : sides.is_host_class(member->getType());
  });
  return uses;
}

// Whether the part is one of an object that an OpenMP region has copied, byte for byte.
bool is_mapped(const Scope &scope, const Expr &part) {
  const Expr &object = outermost_object(part);
  const auto *name = dyn_cast<DeclRefExpr>(&object);
  return scope.is_in_region() &&
         (isa<CXXThisExpr>(object) ||
          (name != nullptr && name->getType()->isRecordType() && !is_container(name->getType()) &&
           !isa<CapturedDecl>(name->getDecl()->getDeclContext()) &&
           !scope.names_host_object(*name) && !scope.names_host_variable(*name)));
}

bool makes_host_object(Sides &sides, const Stmt *node) {
  const auto *expr = dyn_cast_or_null<Expr>(node);
  return expr != nullptr && ((expr->isPRValue() && sides.is_host_class(expr->getType())) ||
                             llvm::any_of(expr->children(), [&](const Stmt *child) {
                               return makes_host_object(sides, child);
                             }));
}

}  // namespace

std::optional<Refusal> check_types(const Scope &scope, const Statement &statement) {
  Sides &sides = scope.sides();
  for (const Operand &operand : statement.operands) {
    const QualType type = operand.parameter;
    if (operand.contract == "handle" || sides.is_host_class(type)) continue;
    std::string problem = unsupported_argument(sides.context(), type, *operand.expr);
    if (problem.empty() && !can_cross(sides, type))
      problem = "has its own copy constructor or destructor; pass a reference, or its contents";
    if (!problem.empty())
      return Refusal{operand.expr->getExprLoc(), "this value for the host " + problem};
  }
  const Expr &value = *statement.expr;
  if (statement.result != Statement::Result::kValue || value.isGLValue() ||
      value.getType()->isPointerType())
    return std::nullopt;
  const std::string problem = unsupported_result(sides.context(), value.getType());
  if (problem.empty()) return std::nullopt;
  return Refusal{value.getExprLoc(), "this value from the host " + problem};
}

std::optional<Refusal> check_runs_on_host(const Scope &scope, const Node &member) {
  std::optional<Refusal> refusal;
  const auto check = [&](const FunctionDecl &function, const std::string &subject) {
    if (const ValueDecl *need = scope.planning().effects.device_need(function)) {
      refusal = {member.expr->getExprLoc(),
                 subject + ", and so cannot use '" + source_name(*need) +
                     "', which only the device has; use that outside, and pass in the value"};
    }
  };
  for_each_lambda_argument(
      *member.expr, [&](const FunctionDecl &body) { check(body, "this lambda runs on the host"); });
  const FunctionDecl *callee = callee_of(*member.expr);
  if (callee != nullptr && scope.sides().of(*callee) == Side::kBoth &&
      !scope.sides().is_portable(*callee))
    check(*callee, "'" + source_name(*callee) + "' runs on the host here, for its types' sake");
  return refusal;
}

std::optional<Refusal> check_layout(const Scope &scope, const Node &root) {
  const ASTContext &context = scope.sides().context();
  const QualType type = root.expr->getType();
  SmallVector<QualType> reached;
  if (root.expr->isGLValue() || type->isPointerType()) reached.push_back(type);
  if (is_iterator(type)) reached = type_arguments(*class_of(type));
  bool differs = false;
  for (const QualType target : reached) {
    if (innermost(target)->isIncompleteType() || innermost(target)->isFunctionType()) continue;
    for_each_part(context, innermost(target), [&](QualType part, uint64_t, unsigned) {
      differs |= part->isSpecificBuiltinType(BuiltinType::LongDouble);
    });
  }
  if (!differs) return std::nullopt;
  return Refusal{
      root.expr->getExprLoc(),
      "the kernel would get the address of a long double, which is 8 bytes on the device "
      "and 16 on the host; use double, or do this in hostrpc::on_host"};
}

std::optional<Refusal> check_variable(const Scope &scope, const Node &node) {
  const auto *name = dyn_cast<DeclRefExpr>(node.expr);
  const auto *variable = name != nullptr ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
  if (variable == nullptr || scope.is_in_region() || name->refersToEnclosingVariableOrCapture() ||
      !scope.sides().is_mapped(*variable) || scope.has_copy(*variable))
    return std::nullopt;
  return Refusal{name->getLocation(),
                 "this is the host's '" + source_name(*variable) +
                     "', but a target region has its own copy; make the variable 'declare target', "
                     "with device_type(host) for both to use the host's"};
}

std::optional<Refusal> check_device_value(const Scope &scope, const Node &node) {
  const Expr &value = *node.expr;
  const auto *argument = dyn_cast<CXXDefaultArgExpr>(&value);
  if (argument != nullptr && makes_host_object(scope.sides(), argument->getExpr()) &&
      node.parent != nullptr) {
    return Refusal{node.parent->expr->getExprLoc(),
                   "a default argument of this call makes an object of the host's; write that "
                   "argument out"};
  }
  const auto *call = dyn_cast<CXXMemberCallExpr>(&value);
  if (llvm::DenseSet<const FunctionDecl *> seen;
      call != nullptr && call->getMethodDecl() != nullptr &&
      !scope.sides().keeps_stock_rules(*call->getMethodDecl()) &&
      is_mapped(scope, *call->getImplicitObjectArgument()) &&
      uses_host_member(scope.sides(), *call->getMethodDecl(), seen)) {
    return Refusal{value.getExprLoc(),
                   "the region has a copy of this object, whose streams and containers the host "
                   "cannot use; bind references to those before the region, and pass them"};
  }
  if (!isa<DeclRefExpr, MemberExpr>(value) || !scope.sides().is_host_class(value.getType()) ||
      !(is_container(value.getType()) || is_stream(value.getType())))
    return std::nullopt;
  const std::string type = quoted(value.getType(), scope.sides().context());
  const auto *name = dyn_cast<DeclRefExpr>(&outermost_object(value));
  if (is_mapped(scope, value)) {
    return Refusal{value.getExprLoc(),
                   "the region has a copy of this " + type +
                       ", which the host cannot use; bind a reference to the member before the "
                       "region, and use that"};
  }
  if (name == nullptr || !is_from_launch(scope, *name)) return std::nullopt;
  return Refusal{value.getExprLoc(), "the launch has copied this " + type +
                                         ", and destroys that copy while the kernel runs; give "
                                         "the kernel a pointer to it"};
}

std::optional<Refusal> check_declaration(const Scope &scope, const VarDecl &variable) {
  const CXXRecordDecl *record = class_of(variable.getType());
  if (record != nullptr && record->isInStdNamespace() &&
      llvm::is_contained({"lock_guard", "unique_lock", "scoped_lock", "shared_lock"},
                         record->getName())) {
    return Refusal{variable.getLocation(),
                   "a kernel cannot hold a lock between calls, as a thread that waits for it would "
                   "block the host; put the lock and what it guards in hostrpc::on_host"};
  }
  if (!variable.isStaticLocal() || !scope.sides().is_host_class(variable.getType()))
    return std::nullopt;
  return Refusal{variable.getLocation(),
                 "a " + quoted(variable.getType(), scope.sides().context()) +
                     " lives on the host, so it cannot be a static variable of device code; make "
                     "it a global one"};
}

std::optional<Refusal> check_sequence(const Node &object, const Node &later_operand) {
  const auto *construction = dyn_cast<CXXConstructExpr>(object.parent->expr);
  if (!isa<InitListExpr>(object.parent->expr) &&
      (construction == nullptr || !construction->isListInitialization()))
    return std::nullopt;
  return Refusal{later_operand.expr->getExprLoc(),
                 "this would be evaluated before the host has made an earlier element of the list; "
                 "make the elements in statements of their own"};
}

Refusal refuse_object(const Scope &scope, const Node &node) {
  Sides &sides = scope.sides();
  const Node *maker = &node;
  while (!maker->is_call() && maker->children.size() == 1) maker = maker->children.front();
  const FunctionDecl *callee = callee_of(*maker->expr);
  const FunctionDecl *taker = node.parent != nullptr ? callee_of(*node.parent->expr) : nullptr;
  const auto device_function = [](const FunctionDecl &function) {
    return "device function '" + source_name(function) + "' ";
  };
  std::string why =
      "it cannot be part of device memory; make it a local variable, or keep a pointer from 'new'";
  if (callee != nullptr && sides.of(*callee) == Side::kDevice) {
    why = device_function(*callee) + "cannot make one; make that a host function";
  } else if (taker != nullptr && sides.of(*taker) == Side::kDevice) {
    why = device_function(*taker) + "cannot take one by value; take a reference";
  } else if (node.parent == nullptr && sides.is_host_class(scope.function().getReturnType())) {
    why = device_function(scope.function()) + "cannot return one; make that a host function";
  } else if (taker != nullptr) {
    why =
        "the kernel cannot choose between two for an argument; put the choice in a local "
        "variable first";
  }
  if (!has_library_part(node.expr->getType())) why += ", or mark the destructor __device__";
  const SourceLocation at = node.expr->getExprLoc();
  return {at.isValid() ? at : scope.function().getLocation(),
          "a " + quoted(node.expr->getType(), sides.context()) + " lives on the host, so " + why};
}

}  // namespace hostrpc::frontend
