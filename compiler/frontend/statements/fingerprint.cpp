// The two compilations find each other's halves of a statement by a symbol. That is a digest of the
// host's half, so halves that differ, as under #ifdef __CUDA_ARCH__, are not joined. It must tell
// apart all that one line can hold: the host also plans parts that the device does not, so the
// order of two with one digest may differ.
#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <llvm/Support/MD5.h>

#include "compiler/frontend/ast/signature.h"
#include "compiler/frontend/statements/plan.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

std::string digest(StringRef text) { return llvm::utohexstr(llvm::MD5Hash(text), true, 16); }

void print_type(llvm::raw_ostream &out, QualType type, ASTContext &context);

void print_arguments(llvm::raw_ostream &out, ArrayRef<TemplateArgument> arguments,
                     ASTContext &context) {
  for (const TemplateArgument &argument : arguments) {
    if (argument.getKind() == TemplateArgument::Type) {
      print_type(out, argument.getAsType(), context);
    } else if (argument.getKind() == TemplateArgument::Pack) {
      print_arguments(out, argument.pack_elements(), context);
    } else {
      argument.print(context.getPrintingPolicy(), out, true);
    }
  }
}

// Unlike a mangled name, this does not depend on the side, or on how many lambdas precede.
void print_identity(llvm::raw_ostream &out, const Decl &decl) {
  ASTContext &context = decl.getASTContext();
  if (const auto *outer = dyn_cast<Decl>(decl.getDeclContext()); !isa<TranslationUnitDecl>(outer))
    print_identity(out, *outer);
  // The two sides may declare one function of the C library in different blocks.
  if (isa<LinkageSpecDecl>(decl)) return;
  if (const auto *named = dyn_cast<NamedDecl>(&decl);
      named != nullptr && named->getIdentifier() != nullptr)
    out << named->getName();
  if (const auto *instance = dyn_cast<VarTemplateSpecializationDecl>(&decl))
    print_arguments(out, instance->getTemplateArgs().asArray(), context);
  if (const auto *instance = dyn_cast<ClassTemplateSpecializationDecl>(&decl))
    print_arguments(out, instance->getTemplateArgs().asArray(), context);
  const auto *function = dyn_cast<FunctionDecl>(&decl);
  if (function != nullptr) out << function->getOverloadedOperator();
  if (function != nullptr && function->getTemplateSpecializationArgs() != nullptr)
    print_arguments(out, function->getTemplateSpecializationArgs()->asArray(), context);
  if (decl.getParentFunctionOrMethod() != nullptr && isa<TagDecl>(decl))
    out << context.getSourceManager().getPresumedLineNumber(decl.getLocation());
  out << ':';
}

void print_type(llvm::raw_ostream &out, QualType type, ASTContext &context) {
  PrintingPolicy policy = context.getPrintingPolicy();
  policy.AnonymousTagLocations = false;
  out << type.getCanonicalType().getAsString(policy) << ' ';
  const CXXRecordDecl *record = innermost(type)->getAsCXXRecordDecl();
  if (record == nullptr) return;
  print_identity(out, *record);
  if (!record->isLambda()) return;
  out << context.getSourceManager().getExpansionColumnNumber(record->getLocation());
  for (const LambdaCapture &capture : record->captures())
    out << ' ' << (capture.capturesVariable() ? capture.getCapturedVar()->getName() : "this");
}

void print_constant(llvm::raw_ostream &out, const Expr &constant, ASTContext &context) {
  if (const auto *text = dyn_cast<clang::StringLiteral>(&constant)) out << text->getBytes();
  // A format that is checked when compiling is text under a constant expression.
  for (const Stmt *child : constant.children()) {
    if (isa_and_nonnull<Expr>(child) && !isa<UnaryExprOrTypeTraitExpr, LambdaExpr>(constant) &&
        !cast<Expr>(child)->isValueDependent())
      print_constant(out, *cast<Expr>(child), context);
  }
  Expr::EvalResult result;
  if (constant.getType()->isArithmeticType() && constant.EvaluateAsRValue(result, context)) {
    if (result.Val.isInt()) out << result.Val.getInt();
    if (!result.Val.isFloat()) return;
    // The device's long double is a double.
    bool is_rounded = false;
    result.Val.getFloat().convert(llvm::APFloat::IEEEdouble(), llvm::APFloat::rmNearestTiesToEven,
                                  &is_rounded);
    out << result.Val.getFloat().bitcastToAPInt();
  }
}

void print_member(llvm::raw_ostream &out, const Node &member, ASTContext &context) {
  const Expr &expr = *member.expr;
  if (isa<ParenExpr, CXXDefaultArgExpr>(expr)) return;
  if (const auto *own_name = dyn_cast<PredefinedExpr>(&expr))
    return void(out << own_name->getIdentKindName());
  out << expr.getStmtClassName() << ' ' << expr.getValueKind() << ' ';
  if (const auto *conversion = dyn_cast<CastExpr>(&expr)) out << conversion->getCastKind();
  if (const FunctionDecl *callee = written_callee(expr)) print_identity(out, *callee);
  if (const auto *name = dyn_cast<DeclRefExpr>(&expr)) print_identity(out, *name->getDecl());
  if (const auto *field = dyn_cast<MemberExpr>(&expr)) out << field->getMemberDecl()->getDeclName();
  if (const auto *unary = dyn_cast<UnaryOperator>(&expr)) out << unary->getOpcode();
  if (const auto *binary = dyn_cast<BinaryOperator>(&expr)) out << binary->getOpcode();
  if (member.is_constant && member.children.empty()) print_constant(out, expr, context);
  print_type(out, expr.getType(), context);
}

}  // namespace

std::string fingerprint(const Scope &scope, const Part &part, const Statement &statement) {
  ASTContext &context = scope.sides().context();
  std::string text;
  llvm::raw_string_ostream out(text);
  print_identity(out, scope.function());
  out << ' ' << context.getSourceManager().getPresumedLineNumber(statement.expr->getExprLoc())
      << ' ' << static_cast<int>(statement.result) << '\n';
  const Operand *operand = statement.operands.data();
  for (const Node *node : part.sequence) {
    if (llvm::is_contained(part.operands, node)) {
      print_type(out, (operand++)->parameter, context);
    } else {
      print_member(out, *node, context);
    }
  }
  return digest(text);
}

std::string fingerprint(QualType type, ASTContext &context) {
  std::string text;
  llvm::raw_string_ostream out(text);
  print_type(out, type, context);
  return digest(text);
}

}  // namespace hostrpc::frontend
