#include "compiler/frontend/statements/sides.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaCUDA.h>

#include "compiler/common/openmp_names.h"
#include "compiler/frontend/ast/openmp_sides.h"
#include "compiler/frontend/ast/signature.h"
#include "compiler/frontend/checks/checks.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

bool is_explicitly(const Decl &decl, attr::Kind kind) {
  return llvm::any_of(decl.attrs(), [&](const Attr *found) {
    return found->getKind() == kind && !found->isImplicit();
  });
}

// clang gives the device a copy of such a variable, but marks it so only in that compilation.
bool is_constant_on_both_sides(const VarDecl &variable) {
  if (!variable.isConstexpr() && !variable.getType().isConstQualified()) return false;
  if (variable.getType().isDestructedType() != QualType::DK_none) return false;
  const VarDecl *initialised = nullptr;
  return variable.getAnyInitializer(initialised) == nullptr ||
         initialised->hasConstantInitialization();
}

}  // namespace

bool is_stream_operator(const CallExpr &call) {
  const auto *operation = dyn_cast<CXXOperatorCallExpr>(&call);
  return operation != nullptr &&
         llvm::is_contained({OO_LessLess, OO_GreaterGreater}, operation->getOperator()) &&
         is_stream(call.getArg(0)->getType());
}

bool prints(const Expr &expr) {
  const auto *call = dyn_cast<CXXOperatorCallExpr>(expr.IgnoreParenCasts());
  return call != nullptr && call->getOperator() == OO_LessLess && is_stream_operator(*call);
}

bool holds_addresses(const ASTContext &context, QualType type) {
  return type->isPointerOrReferenceType() || shape_of(context, type).holds_pointers;
}

const FunctionDecl *callee_of(const Stmt &node) {
  if (const auto *call = dyn_cast<CallExpr>(&node)) return call->getDirectCallee();
  const auto *construction = dyn_cast<CXXConstructExpr>(&node);
  return construction != nullptr ? construction->getConstructor() : nullptr;
}

SmallVector<const Expr *> arguments_of(const Stmt &node) {
  SmallVector<const Expr *> arguments;
  if (const auto *call = dyn_cast<CXXMemberCallExpr>(&node))
    arguments.push_back(call->getImplicitObjectArgument());
  if (const auto *call = dyn_cast<CallExpr>(&node))
    llvm::append_range(arguments, call->arguments());
  if (const auto *construction = dyn_cast<CXXConstructExpr>(&node))
    llvm::append_range(arguments, construction->arguments());
  return arguments;
}

Sides::Sides(Sema &sema, Relaxation &relaxation)
    : sema_(sema), context_(sema.Context), relaxation_(relaxation) {}

bool Sides::keeps_stock_rules(const Decl &decl) const {
  return relaxation_.keeps_stock_rules(decl.getLocation());
}

bool Sides::is_in_cxx_library(const Decl &decl) const {
  return keeps_stock_rules(decl) && !relaxation_.in_toolkit(decl.getLocation());
}

Side Sides::of(const FunctionDecl &function) {
  if (function.isTrivial()) return Side::kBoth;
  if (is_printf(function)) return Side::kHost;
  if (!is_openmp()) {
    const CUDAFunctionTarget target = sema_.CUDA().IdentifyTarget(&function);
    if (target == CUDAFunctionTarget::HostDevice)
      return is_in_cxx_library(function) && reaches_host_code(function) ? Side::kHost : Side::kBoth;
    return target == CUDAFunctionTarget::Device || target == CUDAFunctionTarget::Global
               ? Side::kDevice
               : Side::kHost;
  }
  if (is_for_host_only(function)) return Side::kHost;
  const auto marked = OMPDeclareTargetDeclAttr::getDeviceType(function.getMostRecentDecl());
  if (marked == OMPDeclareTargetDeclAttr::DT_NoHost) return Side::kDevice;
  const bool is_library = is_from_system_header(function);
  if (is_defined_for_device(function) && !(function.isExternC() && is_library))
    return is_library && reaches_host_code(function) ? Side::kHost : Side::kBoth;
  return is_always_the_devices(function) || (marked && !is_library) ? Side::kDevice : Side::kHost;
}

bool Sides::has_device_code(const FunctionDecl &function) const {
  if (is_openmp()) {
    const bool is_in_binary = !function.isInlined() && function.getTemplateSpecializationKind() ==
                                                           TSK_ExplicitInstantiationDeclaration;
    return is_defined_for_device(function) && !is_for_host_only(function) && !is_in_binary;
  }
  return sema_.CUDA().IdentifyTarget(&function) != CUDAFunctionTarget::Host;
}

// A library's header offers the function to the device, but its code leads to one that only the
// host has: a constexpr algorithm over a map's iterators, or with OpenMP, fmt::print.
bool Sides::reaches_host_code(const FunctionDecl &function) {
  if (function.isNoReturn() || function.isExternC() || function.getBuiltinID() != 0 ||
      function.isTrivial() || function.isReplaceableGlobalAllocationFunction())
    return false;
  const bool is_library = is_from_system_header(function);
  if (!has_device_code(function))
    return !function.isPureVirtual() &&
           (is_openmp() ? is_library || is_for_host_only(function) : !has_namesake(function, true));
  if (!(is_openmp() ? is_library : is_in_cxx_library(function))) return false;
  if (const auto [known, is_new] = reaches_host_code_.try_emplace(&function, false); !is_new)
    return known->second;
  SmallVector<const Stmt *> pending{function.getBody()};
  while (!pending.empty()) {
    const Stmt *node = pending.pop_back_val();
    if (node == nullptr || isa<CXXThrowExpr, UnaryExprOrTypeTraitExpr>(node)) continue;
    const FunctionDecl *callee = callee_of(*node);
    if (callee != nullptr && reaches_host_code(*callee))
      return reaches_host_code_[&function] = true;
    llvm::append_range(pending, node->children());
  }
  return false;
}

bool Sides::is_portable(const FunctionDecl &function) const {
  return is_from_system_header(function) && !relaxation_.in_toolkit(function.getLocation()) &&
         (is_in_cxx_library(function) || !is_explicitly(function, attr::CUDADevice));
}

bool Sides::has_namesake(const FunctionDecl &function, bool is_for_device,
                         bool has_same_type) const {
  const auto namesakes =
      function.getDeclContext()->getRedeclContext()->lookup(function.getDeclName());
  return llvm::any_of(namesakes, [&](const NamedDecl *found) {
    const FunctionDecl *other = found->getUnderlyingDecl()->getAsFunction();
    return other != nullptr &&
           (!has_same_type || context_.hasSameFunctionTypeIgnoringExceptionSpec(
                                  other->getType(), function.getType())) &&
           (sema_.CUDA().IdentifyTarget(other) == CUDAFunctionTarget::Device) == is_for_device;
  });
}

bool Sides::has_device_namesake(const FunctionDecl &function) const {
  const auto is_scalar = [](const ParmVarDecl *parameter) {
    return parameter->getType()->isScalarType();
  };
  return !is_openmp() && function.getIdentifier() != nullptr && !is_printf(function) &&
         has_namesake(function, true, !llvm::all_of(function.parameters(), is_scalar));
}

bool Sides::has_host_namesake(const FunctionDecl &function) const {
  if (!is_openmp()) return has_namesake(function, false);
  return is_always_the_devices(function) && !openmp::has_runtime_name(source_name(function));
}

bool Sides::is_device_variable(const VarDecl &variable) const {
  return !is_openmp() && variable.hasGlobalStorage() && !has_managed_mark(variable) &&
         sema_.CUDA().IdentifyTarget(&variable) == SemaCUDA::CVT_Device;
}

bool Sides::is_host_variable(const VarDecl &variable, bool is_in_region) const {
  if (!variable.hasGlobalStorage() || variable.getTLSKind() != VarDecl::TLS_None ||
      is_library_variable(variable) || is_standard_stream(variable))
    return false;
  if (!is_openmp()) {
    return sema_.CUDA().IdentifyTarget(&variable) == SemaCUDA::CVT_Host &&
           (variable.isStaticLocal() || !is_constant_on_both_sides(variable));
  }
  if (const auto marked = OMPDeclareTargetDeclAttr::getDeviceType(&variable))
    return marked == OMPDeclareTargetDeclAttr::DT_Host;
  if (is_in_region || variable.isStaticLocal() || variable.hasAttr<OMPThreadPrivateDeclAttr>())
    return false;
  // Only the link knows whether another file has made the variable `declare target`.
  const bool is_settled = variable.hasDefinition() != VarDecl::DeclarationOnly ||
                          context_.getSourceManager().isInSystemHeader(variable.getLocation());
  return is_settled && !is_constant_on_both_sides(variable);
}

bool Sides::has_host_destructor(const CXXRecordDecl &record) {
  if (record.hasTrivialDestructor()) return false;
  const auto found = record.lookup(
      context_.DeclarationNames.getCXXDestructorName(context_.getCanonicalTagType(&record)));
  const auto is_hosts = [&](const NamedDecl *destructor) {
    // An implicit destructor is as the members are, which are judged by themselves.
    return cast<FunctionDecl>(destructor)->isUserProvided() &&
           of(*cast<FunctionDecl>(destructor)) == Side::kHost;
  };
  return !found.empty() && llvm::all_of(found, is_hosts);
}

bool Sides::is_always_host_class(QualType type) {
  const CXXRecordDecl *record = class_of(type);
  if (record == nullptr || record->hasTrivialDestructor()) return false;
  if (is_stream(type) || has_host_destructor(*record)) return true;
  // C++20's constexpr methods end in an allocator that only the host has. OpenMP compiles that for
  // the device, but the code of some containers is partly in the library's binary.
  return is_container(type) &&
         (!is_openmp() ||
          record->getTemplateSpecializationKind() == TSK_ExplicitInstantiationDeclaration ||
          record->getName().ends_with("map") || record->getName().ends_with("set") ||
          record->getName() == "list");
}

bool Sides::is_host_class(QualType type) {
  const CXXRecordDecl *record = class_of(type);
  if (record == nullptr || record->hasTrivialDestructor()) return false;
  if (const auto known = is_host_class_.find(record); known != is_host_class_.end())
    return known->second;
  is_host_class_[record] = false;
  return is_host_class_[record] = has_part(type, [&](QualType part) {
           const CXXRecordDecl &own = *class_of(part);
           const auto is_hosts = [&](QualType element) { return is_host_class(element); };
           return is_always_host_class(part) || (is_container(part) && shared_.contains(&own)) ||
                  (own.isInStdNamespace() && !own.hasTrivialDestructor() &&
                   llvm::any_of(type_arguments(own), is_hosts));
         });
}

bool Sides::is_device_container(QualType type) {
  const auto is_hosts = [&](QualType element) { return is_host_class(element); };
  return is_container(type) && !llvm::any_of(type_arguments(*class_of(type)), is_hosts) &&
         !has_part(type, [&](QualType part) { return is_always_host_class(part); });
}

void Sides::share(QualType type) {
  const CXXRecordDecl *record = class_of(innermost(type));
  if (record == nullptr || !shared_.insert(record).second) return;
  is_host_class_.clear();
  if (is_in_cxx_library(*record)) {
    for (const QualType argument : type_arguments(*record)) share(argument);
    return;
  }
  for (const CXXBaseSpecifier &base : record->bases()) share(base.getType());
  for (const FieldDecl *field : record->fields()) share(field->getType());
}

}  // namespace hostrpc::frontend
