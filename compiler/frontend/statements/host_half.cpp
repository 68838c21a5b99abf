#include "compiler/frontend/statements/host_half.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Attr.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Sema/Sema.h>

#include "compiler/frontend/statements/builder.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

// The aligned forms of the global operators, which need no header and no overload resolution.
constexpr llvm::StringLiteral kAllocate = "_ZnwmSt11align_val_t";
constexpr llvm::StringLiteral kFree = "_ZdlPvSt11align_val_t";

Expr *number(ASTContext &context, uint64_t value, SourceLocation at) {
  const QualType type = context.getSizeType();
  return IntegerLiteral::Create(context, llvm::APInt(context.getTypeSize(type), value), type, at);
}

Expr *alignment_of(ASTContext &context, QualType type, SourceLocation at) {
  return number(context, context.getTypeAlignInChars(type).getQuantity(), at);
}

// The `new` for arrays would put a count before the elements, so an array goes into a struct.
Expr &as_one_object(ASTContext &context, Expr &initializer) {
  if (!initializer.getType()->isArrayType()) return initializer;
  const Builder build(context, initializer.getBeginLoc());
  RecordDecl *record = build.start_struct("__hostrpc_array", initializer.getType());
  record->completeDefinition();
  return *build.initialise(*record, &initializer);
}

Expr *new_object(ASTContext &context, Expr &initializer, const Builder &build) {
  const SourceLocation at = initializer.getBeginLoc();
  const QualType type = initializer.getType();
  FunctionDecl *allocate =
      build.function(kAllocate, context.VoidPtrTy, {context.getSizeType(), context.getSizeType()});
  return CXXNewExpr::Create(context, true, allocate, nullptr,
                            {type, TypeAwareAllocationMode::No, AlignedAllocationMode::No}, false,
                            {alignment_of(context, type, at)}, {}, std::nullopt,
                            CXXNewInitializationStyle::Parens, &initializer,
                            context.getPointerType(type),
                            context.getTrivialTypeSourceInfo(type, at), {at, at}, {});
}

// CodeGen emits such a function at once, and is then done with its body.
void emit_now(CompilerInstance &compiler, FunctionDecl &function, Stmt *body) {
  ASTContext &context = compiler.getASTContext();
  function.setBody(body);
  function.addAttr(VisibilityAttr::CreateImplicit(context, VisibilityAttr::Hidden));
  if (context.getLangOpts().OpenMP != 0) {
    function.addAttr(OMPDeclareTargetDeclAttr::CreateImplicit(
        context, OMPDeclareTargetDeclAttr::MT_Enter, OMPDeclareTargetDeclAttr::DT_Host, nullptr,
        false, -1));
  }
  compiler.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(&function));
}

}  // namespace

// clang cannot copy an expression, so the function borrows the source's nodes for a moment.
void emit_statement(CompilerInstance &compiler, const Statement &statement, StringRef symbol) {
  ASTContext &context = compiler.getASTContext();
  const SourceLocation at = statement.expr->getBeginLoc();
  const Builder build(context, at);
  FunctionDecl &function = *build.function_for(statement, symbol);
  for (const auto [operand, parameter] : llvm::zip(statement.operands, function.parameters())) {
    Expr *name = build.name(*parameter);
    if (operand.is_untyped) name = build.reinterpret(name, operand.expr->getType());
    const bool is_object = operand.is_snapshot || parameter->getType()->isReferenceType();
    *operand.slot = is_object ? name : build.from_carrier(build.load(name), *operand.expr);
  }
  Expr *value = statement.result == Statement::Result::kNewObject
                    ? new_object(context, as_one_object(context, *statement.expr), build)
                    : statement.expr;
  Stmt *body =
      statement.result == Statement::Result::kNone
          ? static_cast<Stmt *>(build.full_expression(value))
          : ReturnStmt::Create(
                context, at,
                build.full_expression(build.to_carrier(value, function.getReturnType())), nullptr);
  emit_now(compiler, function, build.block({body}));
  for (const Operand &operand : statement.operands) *operand.slot = operand.expr;
}

void emit_destruction(CompilerInstance &compiler, QualType type, SourceLocation at,
                      StringRef symbol) {
  ASTContext &context = compiler.getASTContext();
  const Builder build(context, at);
  FunctionDecl &function = *build.function(symbol, context.VoidTy, {context.VoidPtrTy});
  const auto address = [&] { return build.load(build.name(*function.getParamDecl(0))); };
  const QualType element = context.getBaseElementType(type);
  const ConstantArrayType *array = context.getAsConstantArrayType(type);
  CXXRecordDecl *record = element->getAsCXXRecordDecl();
  uint64_t count = array != nullptr ? context.getConstantArrayElementCount(array) : 1;
  if (record->hasTrivialDestructor()) count = 0;

  SmallVector<Stmt *> steps;
  while (count-- != 0) {
    Expr *object = new (context)
        ArraySubscriptExpr(build.cast(address(), context.getPointerType(element), CK_BitCast),
                           number(context, count, at), element, VK_LValue, OK_Ordinary, at);
    Expr *destructor = MemberExpr::CreateImplicit(context, object, false, record->getDestructor(),
                                                  context.BoundMemberTy, VK_PRValue, OK_Ordinary);
    steps.push_back(
        CXXMemberCallExpr::Create(context, destructor, {}, context.VoidTy, VK_PRValue, at, {}));
  }
  steps.push_back(
      build.call(*build.function(kFree, context.VoidTy, {context.VoidPtrTy, context.getSizeType()}),
                 {address(), alignment_of(context, type, at)}));
  emit_now(compiler, function, build.block(steps));
}

}  // namespace hostrpc::frontend
