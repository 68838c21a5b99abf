#include "compiler/frontend/statements/device_half.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>

namespace hostrpc::frontend {

using namespace clang;

void DeviceHalf::assign(Stmt **slot, Stmt *node) {
  undo_.emplace_back([slot, old = *slot] { *slot = old; });
  *slot = node;
}

void DeviceHalf::replace(const Statement &statement, FunctionDecl &function) {
  const Builder build(context_, statement.expr->getBeginLoc());
  SmallVector<Expr *> arguments;
  for (const auto [operand, parameter] : llvm::zip(statement.operands, function.parameters())) {
    auto *value = cast<Expr>(*operand.slot);
    if (operand.is_untyped) value = build.reinterpret(value, operand.parameter);
    arguments.push_back(operand.is_snapshot || operand.is_untyped
                            ? build.load(value)
                            : build.to_carrier(value, parameter->getType()));
  }
  Expr *call = build.call(function, arguments);
  if (statement.result == Statement::Result::kValue)
    call = build.from_carrier(call, *statement.expr);
  if (const Expr *choice = statement.choice) {
    call = build.comma(call, choice->isGLValue() ? build.from_carrier(build.null_pointer(), *choice)
                                                 : new (context_)
                                                       ImplicitValueInitExpr(choice->getType()));
  }
  assign(statement.slot, call);
}

// The leaves of the initialiser are calls that give an address, and the values that follow a throw.
Expr *DeviceHalf::new_address(Expr &initializer, const Builder &build) {
  if (isa<CallExpr>(initializer)) return &initializer;
  if (isa<ImplicitValueInitExpr>(initializer)) return build.null_pointer();
  if (auto *comma = dyn_cast<BinaryOperator>(&initializer))
    return build.comma(comma->getLHS(), new_address(*comma->getRHS(), build));
  if (auto *choice = dyn_cast<ConditionalOperator>(&initializer)) {
    return new (context_) ConditionalOperator(
        choice->getCond(), choice->getQuestionLoc(), new_address(*choice->getTrueExpr(), build),
        choice->getColonLoc(), new_address(*choice->getFalseExpr(), build), context_.VoidPtrTy,
        VK_PRValue, OK_Ordinary);
  }
  return new_address(*cast<Expr>(*initializer.child_begin()), build);
}

//   struct Holder { void *object; ~Holder() { destroy(object); } };
//
// As a temporary it ends when the object would have, on every path.
CXXRecordDecl *DeviceHalf::make_holder(FunctionDecl &destroy, SourceLocation at) {
  const Builder build(context_, at);
  auto *holder = cast<CXXRecordDecl>(build.start_struct(
      (destroy.getName() + "_holder" + llvm::Twine(num_holders_++)).str(), context_.VoidPtrTy));
  const CanQualType type = context_.getCanonicalTagType(holder);
  FieldDecl *object = *holder->field_begin();
  FunctionProtoType::ExtProtoInfo nothrow;
  nothrow.ExceptionSpec.Type = EST_BasicNoexcept;
  auto *destructor = CXXDestructorDecl::Create(
      context_, holder, at, {context_.DeclarationNames.getCXXDestructorName(type), at},
      context_.getFunctionType(context_.VoidTy, {}, nothrow), nullptr, false, true, false,
      ConstexprSpecKind::Unspecified);
  destructor->setAccess(AS_public);
  destructor->setIsUsed();
  if (context_.getLangOpts().CUDA) destructor->addAttr(CUDADeviceAttr::CreateImplicit(context_));
  destructor->addAttr(AlwaysInlineAttr::CreateImplicit(context_));
  Expr *self = CXXThisExpr::Create(context_, at, context_.getPointerType(type), true);
  Expr *member = MemberExpr::CreateImplicit(context_, self, true, object, object->getType(),
                                            VK_LValue, OK_Ordinary);
  destructor->setBody(build.block({build.call(destroy, {build.load(member)})}));
  holder->addDecl(destructor);
  holder->completeDefinition();
  return holder;
}

void DeviceHalf::replace(const HostObject &object, FunctionDecl &destroy) {
  auto &original = *cast<Expr>(*object.slot);
  VarDecl *variable = object.variable;
  const SourceLocation at = variable != nullptr ? variable->getLocation() : original.getBeginLoc();
  const Builder build(context_, at);
  CXXRecordDecl *holder = make_holder(destroy, at);
  Expr *contents = build.initialise(*holder, new_address(original, build));
  auto *temporary = new (context_) MaterializeTemporaryExpr(contents->getType(), contents, false);
  ValueDecl *owner =
      variable != nullptr ? variable : cast<MaterializeTemporaryExpr>(original).getExtendingDecl();
  if (owner != nullptr) temporary->setExtendingDecl(owner, 0);
  Expr *address =
      build.load(MemberExpr::CreateImplicit(context_, temporary, false, *holder->field_begin(),
                                            context_.VoidPtrTy, VK_XValue, OK_Ordinary));
  if (variable == nullptr) return assign(object.slot, build.from_carrier(address, original));

  // A reference's uses look as the variable's did, in lambdas too.
  assign(object.slot, build.full_expression(build.object_at(address, object.type)));
  undo_.emplace_back([variable, old = object.type] { variable->setType(old); });
  variable->setType(context_.getLValueReferenceType(object.type));
}

// A region's body is stored twice.
void DeviceHalf::finish(const FunctionPlan &plan) {
  llvm::append_range(variables_, plan.variables);
  for (CapturedStmt *region : plan.regions) {
    CapturedDecl *decl = region->getCapturedDecl();
    undo_.emplace_back([decl, old = decl->getBody()] { decl->setBody(old); });
    decl->setBody(region->getCapturedStmt());
  }
}

// CodeGen would use the values that Sema has computed for the old initialisers.
void DeviceHalf::commit() {
  for (VarDecl *variable : variables_) variable->setInit(variable->getInit());
}

void DeviceHalf::undo() {
  for (; !undo_.empty(); undo_.pop_back()) undo_.back()();
}

}  // namespace hostrpc::frontend
