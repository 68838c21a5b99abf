#include "compiler/frontend/statements/builder.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>

#include "compiler/frontend/ast/signature.h"

namespace hostrpc::frontend {

using namespace clang;

FunctionDecl *Builder::function(StringRef symbol, QualType result,
                                ArrayRef<QualType> parameters) const {
  DeclContext *scope = context_.getTranslationUnitDecl();
  // Otherwise a parameter of a local type would give the function internal linkage.
  if (context_.getLangOpts().CPlusPlus)
    scope = LinkageSpecDecl::Create(context_, scope, at_, at_, LinkageSpecLanguageIDs::C, true);
  const QualType type = context_.getFunctionType(result, parameters, {});
  auto *function =
      FunctionDecl::Create(context_, scope, at_, at_, &context_.Idents.get(symbol), type,
                           context_.getTrivialTypeSourceInfo(type, at_), SC_None);
  SmallVector<ParmVarDecl *> declared;
  for (const QualType parameter : parameters) {
    declared.push_back(ParmVarDecl::Create(
        context_, function, at_, at_, &context_.Idents.get("p" + std::to_string(declared.size())),
        parameter, context_.getTrivialTypeSourceInfo(parameter, at_), SC_None, nullptr));
    declared.back()->setScopeInfo(0, declared.size() - 1);
    declared.back()->setIsUsed();
  }
  function->setParams(declared);
  function->setIsUsed();
  return function;
}

// An address that crosses as it is needs no type, unless that makes it a stream or a function.
QualType Builder::carrier_of_address(const Expr &value) const {
  const QualType type = value.getType();
  if (value.isGLValue()) return context_.VoidPtrTy;
  const bool is_data = type->isPointerType() && !type->isFunctionPointerType() &&
                       shape_of(context_, type->getPointeeType()).kind != contracts::Kind::kOpaque;
  return is_data ? context_.VoidPtrTy : type.getUnqualifiedType();
}

FunctionDecl *Builder::function_for(const Statement &statement, StringRef symbol) const {
  SmallVector<QualType> parameters;
  for (const Operand &operand : statement.operands) {
    parameters.push_back(operand.contract == "handle" ? carrier_of_address(*operand.expr)
                                                      : operand.parameter);
  }
  QualType result = context_.VoidTy;
  if (statement.result == Statement::Result::kValue) result = carrier_of_address(*statement.expr);
  if (statement.result == Statement::Result::kNewObject) result = context_.VoidPtrTy;
  FunctionDecl *declared = function(symbol, result, parameters);
  if (isa<CXXThrowExpr>(statement.expr)) declared->addAttr(NoReturnAttr::CreateImplicit(context_));
  return declared;
}

RecordDecl *Builder::start_struct(StringRef name, QualType field) const {
  RecordDecl *record = context_.buildImplicitRecord(name);
  record->startDefinition();
  auto *member = FieldDecl::Create(context_, record, at_, at_, &context_.Idents.get("object"),
                                   field, nullptr, nullptr, false, ICIS_NoInit);
  member->setAccess(AS_public);
  record->addDecl(member);
  return record;
}

Expr *Builder::initialise(const RecordDecl &record, Expr *field) const {
  auto *list = new (context_) InitListExpr(context_, at_, {field}, at_);
  list->setType(context_.getCanonicalTagType(&record));
  return list;
}

CompoundStmt *Builder::block(ArrayRef<Stmt *> statements) const {
  return CompoundStmt::Create(context_, statements, {}, at_, at_);
}

Expr *Builder::name(ValueDecl &decl) const {
  const bool is_value = isa<FunctionDecl>(decl) && !context_.getLangOpts().CPlusPlus;
  return DeclRefExpr::Create(context_, {}, {}, &decl, false, at_,
                             decl.getType().getNonReferenceType(),
                             is_value ? VK_PRValue : VK_LValue);
}

Expr *Builder::call(FunctionDecl &function, ArrayRef<Expr *> arguments) const {
  Expr *callee =
      cast(name(function), context_.getPointerType(function.getType()), CK_FunctionToPointerDecay);
  return CallExpr::Create(context_, callee, arguments, function.getReturnType(), VK_PRValue, at_,
                          {});
}

Expr *Builder::cast(Expr *value, QualType type, CastKind kind) const {
  return ImplicitCastExpr::Create(context_, type, kind, value, nullptr, VK_PRValue, {});
}

// The parentheses keep CodeGen from putting off the copy of a struct until the call.
Expr *Builder::load(Expr *object) const {
  return new (context_)
      ParenExpr(at_, at_, cast(object, object->getType().getUnqualifiedType(), CK_LValueToRValue));
}

Expr *Builder::null_pointer() const {
  return new (context_) ImplicitValueInitExpr(context_.VoidPtrTy);
}

Expr *Builder::comma(Expr *first, Expr *second) const {
  return BinaryOperator::Create(context_, first, second, BO_Comma, second->getType(),
                                second->getValueKind(), OK_Ordinary, at_, {});
}

Expr *Builder::full_expression(Expr *value) const {
  return ExprWithCleanups::Create(context_, value, true, {});
}

Expr *Builder::object_at(Expr *address, QualType type, ExprValueKind kind) const {
  return UnaryOperator::Create(context_, cast(address, context_.getPointerType(type), CK_BitCast),
                               UO_Deref, type, kind, OK_Ordinary, at_, false, {});
}

Expr *Builder::to_carrier(Expr *value, QualType carrier) const {
  if (carrier->isReferenceType()) return value;
  if (value->isPRValue())
    return carrier->isPointerType() ? cast(value, carrier, CK_BitCast) : value;
  return cast(
      UnaryOperator::Create(context_, value, UO_AddrOf, context_.getPointerType(value->getType()),
                            VK_PRValue, OK_Ordinary, at_, false, {}),
      carrier, CK_BitCast);
}

QualType Builder::may_alias(QualType type) const {
  TypedefDecl *alias = context_.buildImplicitTypedef(type, "__hostrpc_any");
  alias->addAttr(MayAliasAttr::CreateImplicit(context_));
  return context_.getTypeDeclType(static_cast<const TypeDecl *>(alias));
}

Expr *Builder::reinterpret(Expr *value, QualType type) const {
  if (value->isPRValue())
    value = new (context_) MaterializeTemporaryExpr(value->getType(), value, true);
  return object_at(to_carrier(value, context_.VoidPtrTy), may_alias(type));
}

Expr *Builder::from_carrier(Expr *carrier, const Expr &original) const {
  const QualType type = original.getType();
  if (original.isGLValue()) return object_at(carrier, type, original.getValueKind());
  return type->isPointerType() ? cast(carrier, type, CK_BitCast) : carrier;
}

}  // namespace hostrpc::frontend
