#include "compiler/frontend/ast/library_builtins.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/Basic/Builtins.h>

#include "compiler/frontend/ast/signature.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

// X, or nothing if the function is no such builtin or every device has instructions for it.
llvm::StringRef library_name_of(const FunctionDecl &function) {
  const unsigned id = function.getBuiltinID();
  const Builtin::Context &builtins = function.getASTContext().BuiltinInfo;
  if (id == 0 || !builtins.isLibFunction(id) || builtins.hasCustomTypechecking(id)) return "";
  llvm::StringRef name = function.getName();
  if (!name.consume_front("__builtin_") || name.starts_with("alloca") || name.starts_with("va_"))
    return "";
  const auto is_inline = [](llvm::StringRef stem) {
    return llvm::is_contained({"memcpy", "memmove", "mempcpy", "memset", "bcopy", "bzero", "sqrt",
                               "floor", "ceil", "trunc", "rint", "nearbyint", "round", "fma"},
                              stem);
  };
  return is_inline(name) || (name.ends_with("f") && is_inline(name.drop_back())) ? "" : name;
}

bool is_arithmetic(const FunctionDecl &builtin) {
  const auto is_real = [](QualType type) { return type->isFloatingType(); };
  return builtin.getASTContext().BuiltinInfo.isConst(builtin.getBuiltinID()) ||
         is_real(builtin.getReturnType()) || llvm::any_of(parameter_types(builtin), is_real);
}

// The declaration of `name` that takes what `builtin` does, on the device or on the host.
FunctionDecl *find_declared(const FunctionDecl &builtin, llvm::StringRef name, bool on_device) {
  ASTContext &context = builtin.getASTContext();
  for (NamedDecl *found : context.getTranslationUnitDecl()->lookup(&context.Idents.get(name))) {
    auto *function = dyn_cast<FunctionDecl>(found->getUnderlyingDecl());
    if (function == nullptr || function->hasAttr<CUDADeviceAttr>() != on_device ||
        !(on_device || function->isExternC()) || function->hasAttr<AsmLabelAttr>() ||
        function->isVariadic() != builtin.isVariadic())
      continue;
    const auto is_same = [&](QualType left, QualType right) {
      return context.hasSameUnqualifiedType(left, right);
    };
    if (is_same(function->getReturnType(), builtin.getReturnType()) &&
        std::ranges::equal(parameter_types(*function), parameter_types(builtin), is_same))
      return function;
  }
  return nullptr;
}

// A builtin needs no header. The result is not found by any lookup, and is the system's.
FunctionDecl *declare_library_function(const FunctionDecl &builtin, llvm::StringRef name) {
  FunctionDecl *function = declare_twin(builtin, builtin.getType());
  function->setDeclName(&builtin.getASTContext().Idents.get(name));
  function->setImplicit();
  function->addAttr(AsmLabelAttr::CreateImplicit(builtin.getASTContext(), name));
  if (const auto *format = builtin.getAttr<FormatAttr>())
    function->addAttr(format->clone(builtin.getASTContext()));
  return function;
}

// A vendor's device function may be written in terms of the builtin of its own name.
bool is_vendors_device_code(const Decl *user) {
  const auto *function = dyn_cast_or_null<FunctionDecl>(user);
  const auto *device = function != nullptr ? function->getAttr<CUDADeviceAttr>() : nullptr;
  return device != nullptr && !device->isImplicit() && function->getIdentifier() != nullptr &&
         function->getDeclContext()->getRedeclContext()->isTranslationUnit() &&
         is_from_system_header(*function);
}

class PrintfFinder : public DynamicRecursiveASTVisitor {
 public:
  PrintfFinder() { ShouldVisitImplicitCode = true; }

  bool VisitCallExpr(CallExpr *call) override {
    if (call->getBuiltinCallee() == Builtin::BI__builtin_printf) redirect_builtin(*call, nullptr);
    return true;
  }

  // Each instantiation comes by itself.
  bool TraverseDecl(Decl *decl) override {
    return decl == nullptr || decl->isTemplated() || DynamicRecursiveASTVisitor::TraverseDecl(decl);
  }
};

}  // namespace

void redirect_builtin(CallExpr &call, const Decl *user) {
  const FunctionDecl *builtin = call.getDirectCallee();
  const llvm::StringRef name = builtin != nullptr ? library_name_of(*builtin) : "";
  if (name.empty() || call.isInstantiationDependent()) return;
  ASTContext &context = builtin->getASTContext();
  // A constant expression may yet need the builtin.
  if (context.BuiltinInfo.isConstantEvaluated(builtin->getBuiltinID())) return;
  FunctionDecl *function = nullptr;
  if (name == "printf") {
    function = declare_library_function(*builtin, name);
  } else if (name != "vprintf" && !is_vendors_device_code(user)) {
    function = find_declared(*builtin, name, true);
    // The program's own function of that name may be what calls the builtin.
    if (function != nullptr && !is_from_system_header(*function)) return;
  }
  if (function == nullptr) return;
  const ExprValueKind kind = context.getLangOpts().CPlusPlus ? VK_LValue : VK_PRValue;
  Expr *named = DeclRefExpr::Create(context, {}, {}, function, false, call.getExprLoc(),
                                    function->getType(), kind);
  call.setCallee(ImplicitCastExpr::Create(context, context.getPointerType(function->getType()),
                                          CK_FunctionToPointerDecay, named, nullptr, VK_PRValue,
                                          {}));
}

void redirect_builtin_printfs(Decl &decl) {
  ASTContext &context = decl.getASTContext();
  // clang declares a builtin at its first use.
  if (!context.getTranslationUnitDecl()->lookup(&context.Idents.get("__builtin_printf")).empty())
    PrintfFinder().TraverseDecl(&decl);
}

const FunctionDecl *host_function_of(const FunctionDecl &builtin) {
  const llvm::StringRef name = library_name_of(builtin);
  if (name.empty() || is_arithmetic(builtin)) return nullptr;
  const FunctionDecl *on_device = find_declared(builtin, name, true);
  if (on_device != nullptr && on_device->isExternC() && !is_printf(*on_device)) return nullptr;
  const FunctionDecl *declared = find_declared(builtin, name, false);
  return declared != nullptr ? declared : declare_library_function(builtin, name);
}

}  // namespace hostrpc::frontend
