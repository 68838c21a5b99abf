// Gives each operand its parameter of the generated function, with a contract where one is known.
#include <clang/AST/ASTContext.h>

#include "compiler/frontend/ast/signature.h"
#include "compiler/frontend/statements/builder.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

constexpr int64_t kMostSnapshotBytes = 256;

// The node that the operand's call takes, which is the operand under any casts.
const Node &argument_for(const Node &operand) {
  const Node *argument = &operand;
  while (argument->parent != nullptr && isa<CastExpr, ParenExpr>(argument->parent->expr) &&
         argument->parent->expr->isGLValue())
    argument = argument->parent;
  return *argument;
}

const FunctionDecl *taker_of(const Node &argument) {
  return argument.parent != nullptr ? callee_of(*argument.parent->expr) : nullptr;
}

// A reference to a base may be to a larger object.
bool is_whole_object(const Expr &object) {
  const Expr *inner = object.IgnoreParens();
  const auto *name = dyn_cast<DeclRefExpr>(inner);
  const CXXRecordDecl *record = object.getType()->getAsCXXRecordDecl();
  if (record == nullptr || isa<MemberExpr, ArraySubscriptExpr, MaterializeTemporaryExpr>(inner))
    return true;
  return (name != nullptr && !name->getDecl()->getType()->isReferenceType()) ||
         (record->isAggregate() && !record->isEmpty() &&
          !isa<ClassTemplateSpecializationDecl>(record));
}

// Whether the method is a container's, and the type that of its elements or of a map's entries.
bool is_element_of(QualType type, const CXXMethodDecl &method) {
  if (method.isStatic() || !is_container(method.getFunctionObjectParameterType())) return false;
  const auto is_listed = [&](QualType wanted) {
    return llvm::any_of(type_arguments(*method.getParent()), [&](QualType element) {
      return method.getASTContext().hasSameUnqualifiedType(element, wanted);
    });
  };
  const CXXRecordDecl *record = class_of(type);
  return is_listed(type) || (record != nullptr && record->getName() == "pair" &&
                             is_listed(type_arguments(*record).back()));
}

// A container copies its elements, though `emplace` takes them by a reference that is not constant.
bool is_stored(QualType type, const FunctionDecl &taker) {
  return isa<CXXMethodDecl>(taker) && is_element_of(type, cast<CXXMethodDecl>(taker));
}

class OperandMaker {
 public:
  OperandMaker(const Scope &scope, const Part &part)
      : scope_(scope), sides_(scope.sides()), part_(part) {}

  Operand make(const Node &operand) const {
    ASTContext &context = sides_.context();
    const QualType type = operand.expr->getType();
    const bool is_copied = is_snapshot(scope_, part_, operand);
    if ((is_copied || operand.expr->isPRValue()) && is_only_stored(operand))
      return {operand.slot, operand.expr, plain_bytes(type), is_copied, "", true};
    if (is_copied) return {operand.slot, operand.expr, type.getUnqualifiedType(), true};
    const QualType parameter = operand.expr->isPRValue() ? type.getUnqualifiedType()
                                                         : context.getLValueReferenceType(type);
    return {operand.slot, operand.expr, parameter, false,
            parameter->isPointerOrReferenceType() ? contract_for(operand) : ""};
  }

 private:
  // The host keeps the device's own addresses, as a host program would keep the pointers. Constant
  // text is left out, since the host has its own copy of a literal.
  bool is_only_stored(const Node &operand) const {
    const QualType type = operand.expr->getType();
    bool holds_data = false;
    bool holds_others = false;
    for_each_part(sides_.context(), type, [&](QualType part, uint64_t, unsigned) {
      if (!part->isPointerOrReferenceType()) return;
      const QualType pointee = part->getPointeeType();
      (pointee->isFunctionType() || (pointee->isCharType() && pointee.isConstQualified())
           ? holds_others
           : holds_data) = true;
    });
    const Node *user = operand.parent;
    while (
        user != &part_.root &&
        isa<CastExpr, ParenExpr, MaterializeTemporaryExpr, InitListExpr, CXXStdInitializerListExpr>(
            user->expr))
      user = user->parent;
    const ASTContext &context = sides_.context();
    if (!holds_data || holds_others || !can_cross(sides_, type) ||
        context.getTypeAlign(type) != context.getTypeAlign(context.VoidPtrTy))
      return false;
    if (const auto *binary = dyn_cast<BinaryOperator>(user->expr))
      return (binary->getOpcode() == BO_Assign || binary->isComparisonOp()) &&
             (user->is_discarded || binary->isComparisonOp());
    const auto *method = dyn_cast_or_null<CXXMethodDecl>(callee_of(*user->expr));
    if (method == nullptr) return false;
    return method->isTrivial() ? user->is_discarded : is_element_of(type, *method);
  }

  QualType plain_bytes(QualType type) const {
    ASTContext &context = sides_.context();
    if (type->isPointerType()) return context.getUIntPtrType();
    const Builder build(context, part_.root.expr->getBeginLoc());
    const QualType words = context.getConstantArrayType(
        context.getUIntPtrType(),
        llvm::APInt(64, context.getTypeSize(type) / context.getTypeSize(context.VoidPtrTy)),
        nullptr, ArraySizeModifier::Normal, 0);
    RecordDecl *record = build.start_struct("__hostrpc_bytes", words);
    record->completeDefinition();
    return context.getCanonicalTagType(record);
  }

  std::string contract_for(const Node &operand) const {
    const Node &argument = argument_for(operand);
    const Expr &expr = *operand.expr;
    const QualType pointee = expr.isGLValue() ? expr.getType() : expr.getType()->getPointeeType();
    if (!operand.contract.empty()) return operand.contract.str();
    const bool is_host_object = operand.place == Place::kHost &&
                                isa<DeclRefExpr, MaterializeTemporaryExpr>(expr) &&
                                sides_.is_host_class(pointee);
    if (is_host_object || is_stream(pointee)) return "handle";
    const FunctionDecl *taker = taker_of(argument);
    if (taker == nullptr || !is_from_system_header(*taker)) return "";
    if (expr.isGLValue())
      return !pointee->isArithmeticType()                  ? ""
             : argument.expr->getType().isConstQualified() ? "in"
                                                           : "inout";
    if (pointee->isVoidType() && prints(*argument.parent->expr)) return "handle";
    return pointee->isCharType() && sides_.is_in_cxx_library(*taker)
               ? contract_for_characters(argument, *taker)
               : "";
  }

  // Of a string's or a stream's own function.
  std::string contract_for_characters(const Node &argument, const FunctionDecl &taker) const {
    const Node &call = *argument.parent;
    const auto is_texts = [](const Node *node) {
      const QualType type = innermost(node->expr->getType());
      const CXXRecordDecl *record = type->getAsCXXRecordDecl();
      return is_stream(type) ||
             (record != nullptr && record->getIdentifier() != nullptr &&
              (record->getName() == "basic_string" || record->getName().ends_with("_error")));
    };
    const auto is_pointer = [](const Node *node) {
      return node->expr->getType()->isPointerType() &&
             innermost(node->expr->getType())->isCharType();
    };
    if ((!is_texts(&call) && llvm::none_of(call.children, is_texts)) ||
        llvm::count_if(call.children, is_pointer) != 1)
      return "";
    const bool is_read = argument.expr->getType()->getPointeeType().isConstQualified();
    const auto *next = std::next(llvm::find(call.children, &argument));
    if (next == call.children.end() || !(*next)->expr->getType()->isIntegerType() ||
        (*next)->expr->getType()->isEnumeralType())
      return is_read ? "string" : "";
    const bool takes_count = isa<CXXConstructorDecl>(taker) ||
                             llvm::is_contained({"append", "assign", "write", "read", "getline"},
                                                taker.getNameAsString());
    const std::string count = takes_count ? count_of(**next) : "";
    return count.empty() ? "" : (is_read ? "in(" : "inout(") + count + ")";
  }

  std::string count_of(const Node &count) const {
    const auto *operand = llvm::find(part_.operands, &count);
    if (operand != part_.operands.end())
      return "p" + std::to_string(operand - part_.operands.begin());
    const std::optional<llvm::APSInt> value = count.expr->getIntegerConstantExpr(sides_.context());
    return value && value->isNonNegative() ? llvm::toString(*value, 10) : "";
  }

  const Scope &scope_;
  Sides &sides_;
  const Part &part_;
};

}  // namespace

bool gives_address(const Scope &scope, const Node &root) {
  const QualType type = root.expr->getType();
  if (root.is_discarded || type->isVoidType() || is_stream(innermost(type))) return false;
  if (type->isPointerType() &&
      shape_of(scope.sides().context(), type->getPointeeType()).kind == contracts::Kind::kOpaque)
    return false;
  return root.expr->isGLValue() ||
         (!is_container(type) && holds_addresses(scope.sides().context(), type));
}

// An operator or a library that takes a constant reference wants the value. With that, the call
// need not wait, and later operands may change the original.
bool is_snapshot(const Scope &scope, const Part &part, const Node &operand) {
  ASTContext &context = scope.sides().context();
  const QualType type = operand.expr->getType();
  const Node &argument = argument_for(operand);
  const FunctionDecl *taker = taker_of(argument);
  if (!operand.expr->isGLValue() || operand.place != Place::kUnknown || taker == nullptr ||
      !(argument.expr->getType().isConstQualified() || is_stored(type, *taker)) ||
      type.isVolatileQualified() || type->isIncompleteType() || type->isFunctionType() ||
      (gives_address(scope, part.root) && !is_stored(type, *taker)) ||
      !(taker->isOverloadedOperator() || taker->isTrivial() || is_from_system_header(*taker)))
    return false;
  const CXXRecordDecl *record = type->getAsCXXRecordDecl();
  const auto may_change_it = [&](const Node *other) {
    return other != &argument && !other->has_work && other->expr->HasSideEffects(context);
  };
  return type.isTriviallyCopyableType(context) && can_cross(scope.sides(), type) &&
         context.getTypeSizeInChars(type).getQuantity() <= kMostSnapshotBytes &&
         is_whole_object(*operand.expr) && (record == nullptr || !record->hasMutableFields()) &&
         (prints(*argument.parent->expr) ||
          llvm::none_of(argument.parent->children, may_change_it));
}

Operand make_operand(const Scope &scope, const Part &part, const Node &operand) {
  return OperandMaker(scope, part).make(operand);
}

}  // namespace hostrpc::frontend
