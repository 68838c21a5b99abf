#include "compiler/frontend/checks/checks.h"

#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Sema/Sema.h>
#include <llvm/Support/Regex.h>

#include <set>

#include "common/contracts/contract_set.h"
#include "compiler/frontend/ast/body_scan.h"
#include "compiler/frontend/ast/library_types.h"
#include "compiler/frontend/ast/signature.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

// No built-in operator takes such an operand, so a host operator cannot displace one, which no
// lookup would show.
bool rules_out_built_ins(const Expr *operand) {
  const CXXRecordDecl *record =
      operand->IgnoreUnlessSpelledInSource()->getType()->getAsCXXRecordDecl();
  return record != nullptr && record->hasDefinition() &&
         llvm::all_of(record->getVisibleConversionFunctions(), [](const NamedDecl *found) {
           const auto *conversion =
               dyn_cast_or_null<CXXConversionDecl>(found->getUnderlyingDecl()->getAsFunction());
           return conversion != nullptr && conversion->isExplicit();
         });
}

// The device finds a virtual base by reading the object.
bool reads_host_object(const Expr *argument) {
  const auto *cast = dyn_cast<ImplicitCastExpr>(argument->IgnoreParens());
  if (cast == nullptr) return false;
  const Expr *object = cast->getSubExpr();
  if (llvm::none_of(cast->path(), std::mem_fn(&CXXBaseSpecifier::isVirtual)))
    return reads_host_object(object);
  const CXXRecordDecl *record = object->getType()->isPointerType()
                                    ? object->getType()->getPointeeCXXRecordDecl()
                                    : object->getType()->getAsCXXRecordDecl();
  return llvm::none_of(record->ctors(), [](const CXXConstructorDecl *constructor) {
    return constructor->hasAttr<CUDADeviceAttr>() && !constructor->isDeleted();
  });
}

// Why this way of using the function is not carried, or null.
const char *unsupported_form(const FunctionDecl &function, const HostUse &use) {
  if (isa<CXXConstructorDecl, CXXDestructorDecl>(function)) {
    return is_from_system_header(function)
               ? "the object would be in device memory; make it a local variable, which lives on "
                 "the host, or keep a pointer from 'new'"
               : "the object would be in device memory, or the device has a constructor that could "
                 "be meant; mark it __device__";
  }
  if (function.getIdentifier() == nullptr && !is_plain_operator(function, use.call)) {
    return "a host operator could take the place of a built-in one here; mark it __device__, or "
           "call a named function";
  }
  if (use.twin == nullptr && is_dispatched(function, use.call)) {
    return "a virtual host method can only be called by name; wrap it in a plain host function";
  }
  const auto *member = dyn_cast_or_null<CXXMemberCallExpr>(use.call);
  if ((member != nullptr && reads_host_object(member->getImplicitObjectArgument())) ||
      (use.call != nullptr && llvm::any_of(use.call->arguments(), reads_host_object))) {
    return "the kernel would have to read a host object to find its virtual base; pass a pointer "
           "to that base";
  }
  if (function.isMultiVersion())
    return "it has several versions; call it from a plain host function";
  return nullptr;
}

// Whether the function is of a kind that a header defines when someone meant to write __device__.
bool looks_like_device_code(const FunctionDecl &function) {
  const auto is_hosts_type = [](QualType type) {
    const CXXRecordDecl *record = class_of(innermost(type));
    return (record != nullptr && record->getName().ends_with("format_string")) ||
           has_library_part(innermost(type));
  };
  if (is_meant_for_host(function) || function.isNoReturn() ||
      is_hosts_type(function.getReturnType()) ||
      llvm::any_of(parameter_types(function), is_hosts_type))
    return false;
  // Nobody can mark a library's class, and its object is usually the host's.
  if (is_from_system_header(function) &&
      (isa<CXXMethodDecl>(function) || function.isOverloadedOperator()))
    return false;
  const SourceManager &sources = function.getASTContext().getSourceManager();
  if (sources.getFilename(sources.getExpansionLoc(function.getLocation())).ends_with("/iomanip"))
    return false;
  const FunctionDecl *definition = function.getDefinition();
  // The C library's headers define some of its functions inline when optimising.
  if (definition != nullptr && definition->hasAttr<GNUInlineAttr>()) return false;
  return function.isTemplateInstantiation() || (definition != nullptr && definition->isInlined());
}

class Checker {
 public:
  Checker(Sema &sema, Relaxation &relaxation, const ForwardList &forward_only)
      : sema_(sema), relaxation_(relaxation), forward_only_(forward_only) {}

  void check(const HostUse &use) {
    // The optimiser removes most of the C++ library's builtins, and the link judges the rest.
    if (!is_new(use) || (use.is_builtin && relaxation_.keeps_stock_rules(use.location))) return;
    if (const auto *function = dyn_cast<FunctionDecl>(use.used)) {
      if (!is_thrower(*function)) check_function(*function, use);
    } else if (cast<VarDecl>(use.used)->getTLSKind() != VarDecl::TLS_None) {
      error(use,
            "cannot use thread_local variable '" + source_name(*use.used) + "' in device code");
    } else if (!has_host_symbol(*cast<VarDecl>(use.used)) || isa<VarDecl>(use.user)) {
      error(use, "cannot use host variable '" + source_name(*use.used) +
                     "' here, outside a statement; use it in the body of a function");
    }
  }

  void check_overload_only(const HostUse &use) {
    if (!is_new(use)) return;
    if (const FunctionDecl *rival = find_device_rival(sema_, use)) {
      refuse(use, displaces(*cast<FunctionDecl>(use.used), *rival), rival);
    }
  }

 private:
  bool is_new(const HostUse &use) {
    return seen_.insert({use.used->getCanonicalDecl(), use.location}).second;
  }

  void refuse(const HostUse &use, const std::string &reason, const FunctionDecl *rival) {
    error(use, cannot_forward(source_name(*use.used), reason));
    if (rival == nullptr) return;
    report(sema_.getDiagnostics(), DiagnosticsEngine::Note, rival->getLocation(),
           "device overload '" + prototype(*rival) + "' declared here");
  }

  std::string displaces(const FunctionDecl &function, const FunctionDecl &rival) const {
    return "host '" + prototype(function) + "' would take this call from device '" +
           prototype(rival) + "'; convert the arguments for the device's, or rename one";
  }

  void check_function(const FunctionDecl &function, const HostUse &use) {
    const std::string name = source_name(function);
    const bool is_libraries = use.is_in_statement && is_from_system_header(function);
    const bool has_no_rival =
        is_printf(function) || use.is_builtin ||
        (use.is_in_statement && (use.call == nullptr || function.hasAttr<CUDADeviceAttr>()));
    const FunctionDecl *rival = has_no_rival ? nullptr : find_device_rival(sema_, use);
    const std::string reason = refusal(function, name, use, rival);
    if (!reason.empty()) {
      refuse(use, reason, rival);
    } else if (looks_like_device_code(function) && use.twin == nullptr && !is_libraries &&
               !use.has_host_objects && !runs_on_device(function) && !forward_only_.names(name)) {
      warn(use, std::string(function.isTemplateInstantiation() ? "template" : "inline") +
                    " function '" + name + "' runs on the host, at a round trip a call; " +
                    (is_from_system_header(function)
                         ? "use a version for the device, or hostrpc::on_host if that is meant"
                         : "mark it __device__, or __host__ if that is meant"));
    }
  }

  std::string refusal(const FunctionDecl &function, const std::string &name, const HostUse &use,
                      const FunctionDecl *rival) {
    if (is_gpu_api(function, name)) return kGpuApiReason.str();
    if (const char *form = use.is_in_statement ? nullptr : unsupported_form(function, use))
      return form;
    if (rival != nullptr) return displaces(function, *rival);
    if (!forward_only_.allows(name) && !runs_on_device(function) &&
        (!use.is_in_statement || must_be_listed(function, relaxation_)))
      return kUnlistedReason.str();
    if (const ValueDecl *variable = find_device_variable(sema_, relaxation_, function)) {
      return uses_device_variable(source_name(*variable));
    }
    if (use.is_in_statement) return "";
    return unsupported_type(sema_.Context, *function.getType()->castAs<FunctionProtoType>(),
                            parameter_types(function), use.call);
  }

  bool is_gpu_api(const FunctionDecl &function, const std::string &name) {
    if (is_printf(function)) return false;
    // cuBLAS and the rest. The toolkit's folder may hold unrelated libraries too.
    if (relaxation_.in_toolkit(function.getLocation()) && toolkit_names_.match(name)) return true;
    const bool is_library = function.isExternC() || is_from_system_header(function);
    return is_library && has_gpu_api_name(name) && !forward_only_.names(name);
  }

  std::string prototype(const FunctionDecl &function) const {
    const auto types = llvm::map_range(function.parameters(), [&](const ParmVarDecl *parameter) {
      return parameter->getType().getAsString(sema_.getPrintingPolicy());
    });
    return source_name(function) + "(" + llvm::join(llvm::to_vector(types), ", ") + ")";
  }

  void report_use(DiagnosticsEngine::Level level, const HostUse &use, const std::string &text) {
    if (!report(sema_.getDiagnostics(), level, use.location, text)) return;
    report(sema_.getDiagnostics(), DiagnosticsEngine::Note, use.used->getLocation(),
           "'" + source_name(*use.used) + "' declared here");
  }

  void error(const HostUse &use, const std::string &text) {
    report_use(DiagnosticsEngine::Error, use, text);
  }
  void warn(const HostUse &use, const std::string &text) {
    report_use(DiagnosticsEngine::Warning, use, text);
  }

  const llvm::Regex toolkit_names_{"^(cu|nv|npp|nccl|hip|roc)[a-z]*[A-Z]"};
  Sema &sema_;
  Relaxation &relaxation_;
  const ForwardList &forward_only_;
  std::set<std::pair<const Decl *, SourceLocation>> seen_;
};

}  // namespace

bool is_plain_operator(const FunctionDecl &function, const CallExpr *call) {
  const OverloadedOperatorKind kind = function.getOverloadedOperator();
  if (call == nullptr || kind == OO_None || kind == OO_Equal) return false;
  if (!isa<CXXOperatorCallExpr>(call)) return isa<CXXMemberCallExpr>(call);
  return kind != OO_Comma && (kind != OO_Amp || call->getNumArgs() == 2) &&
         llvm::any_of(call->arguments(), rules_out_built_ins);
}

bool must_be_listed(const FunctionDecl &function, Relaxation &relaxation) {
  return function.getIdentifier() != nullptr && !is_on_host(function) &&
         (function.isExternC() || !relaxation.keeps_stock_rules(function.getLocation()));
}

bool has_forwardable_form(const FunctionDecl &function, const CallExpr &call) {
  const HostUse use{
      &function, &call, nullptr, {}, isa<CXXConversionDecl>(function) ? nullptr : &function};
  const auto *type = function.getType()->getAs<FunctionProtoType>();
  return type == nullptr ||
         (unsupported_form(function, use) == nullptr &&
          unsupported_type(function.getASTContext(), *type, parameter_types(function), &call)
              .empty());
}

void check_host_uses(Sema &sema, const DeviceCode &code, Relaxation &relaxation,
                     const ForwardList &forward_only) {
  Checker checker(sema, relaxation, forward_only);
  for (const HostUse &use : code.host_uses) checker.check(use);
  for (const SourceLocation at : code.try_blocks) {
    // The C++ library catches only to clean up and throw again.
    if (relaxation.keeps_stock_rules(at)) continue;
    report(
        sema.getDiagnostics(), DiagnosticsEngine::Error, at,
        "a kernel cannot catch exceptions; put the 'try' in a host function, or in the lambda of "
        "hostrpc::on_host");
  }
  for (const Decl *definition : code.definitions) {
    const auto *function = dyn_cast<FunctionDecl>(definition);
    if (function == nullptr) continue;
    for (const HostUse &use : find_written_host_calls(sema, relaxation, *function)) {
      checker.check_overload_only(use);
    }
  }
}

}  // namespace hostrpc::frontend
