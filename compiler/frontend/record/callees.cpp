#include "compiler/frontend/record/callees.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/VTableBuilder.h>
#include <clang/Frontend/CompilerInstance.h>

#include "compiler/common/records.h"
#include "compiler/common/signature_record.h"
#include "compiler/frontend/ast/signature.h"

namespace hostrpc::frontend {

using namespace clang;

CalleeRecorder::CalleeRecorder(CompilerInstance &compiler, Relaxation &relaxation,
                               UserContracts &contracts, Unit &unit)
    : compiler_(compiler),
      relaxation_(relaxation),
      contracts_(contracts),
      unit_(unit),
      symbols_(compiler.getASTContext()),
      abi_(compiler) {}

contracts::Signature CalleeRecorder::complete(const contracts::Signature &signature,
                                              const FunctionProtoType &type) {
  return contracts_.with_members(abi_.complete(signature, type), type);
}

Callee CalleeRecorder::describe(const FunctionDecl &function, bool is_virtual_call) {
  Callee callee{
      host_symbol(symbols_, function), !function.isExternallyVisible() && !is_virtual_call, {}};
  if (!unit_.is_device) return callee;
  const std::string contract = contracts_.find(function);
  const contracts::Signature signature =
      complete(signature_of(function), *function.getType()->castAs<FunctionProtoType>());
  callee.records = {{records::kName, source_name(function)},
                    {records::kSignature, records::encode(signature)},
                    {records::kContract, contract},
                    {records::kFormat, format_record(function)},
                    {records::kOrigin, is_from_system_header(function) ? "" : records::kUser.str()},
                    {records::kMeant, is_meant_for_host(function) ? "1" : ""}};
  if (is_virtual_call) {
    callee.host_symbol += records::kVirtualSuffix;
    auto &tables = cast<ItaniumVTableContext>(*compiler_.getASTContext().getVTableContext());
    callee.records.emplace_back(records::kVirtualSlot,
                                std::to_string(tables.getMethodVTableIndex(&function)));
  }
  const auto needs_contract = [](const contracts::Type &type) {
    return type.kind == contracts::Kind::kPointer && type.pointee.kind != contracts::Kind::kOpaque;
  };
  if (contract.empty() && llvm::any_of(signature.parameters, needs_contract) &&
      contracts::library_entry(callee.host_symbol, signature) == nullptr) {
    contracts_.suggest(function);
  }
  return callee;
}

// Where the IR may say that an expression from a macro is.
std::vector<PresumedLoc> CalleeRecorder::possible_places(SourceLocation at) const {
  const SourceManager &sources = compiler_.getSourceManager();
  std::vector places{sources.getPresumedLoc(sources.getExpansionLoc(at)),
                     sources.getPresumedLoc(sources.getFileLoc(at))};
  std::erase_if(places, std::mem_fn(&PresumedLoc::isInvalid));
  return places;
}

// A call that could not be carried stays the device's own business.
void CalleeRecorder::add_pointer_call(const PointerUse &use) {
  const ASTContext &context = compiler_.getASTContext();
  const Expr *callee = use.call->getCallee();
  const bool is_method = isa<CXXMemberCallExpr>(use.call);
  const QualType function =
      is_method ? Expr::findBoundMemberType(callee) : callee->getType()->getPointeeType();
  const auto *type = function.isNull() ? nullptr : function->getAs<FunctionProtoType>();
  if (type == nullptr ||
      !unsupported_type(context, *type, type->getParamTypes(), use.call).empty() ||
      llvm::any_of(type->getParamTypes(), is_va_list)) {
    return;
  }
  contracts::Signature signature = signature_of(context, *type);
  signature.has_this = is_method;
  if (is_method)
    signature.parameters.insert(signature.parameters.begin(),
                                contracts::Type{{contracts::Kind::kPointer, sizeof(void *)}});
  signature = complete(signature, *type);
  for (const PresumedLoc &place : possible_places(use.call->getExprLoc())) {
    unit_.pointer_calls.push_back(
        {place.getLine(), place.getColumn(), symbols_.getName(use.user), signature});
  }
}

void CalleeRecorder::add_pointer_uses(const DeviceCode &code,
                                      ArrayRef<const FunctionProtoType *> host_types) {
  const ASTContext &context = compiler_.getASTContext();
  for (const PointerUse &use : code.pointer_calls) add_pointer_call(use);
  for (const SourceLocation at : code.pointer_comparisons) {
    for (const PresumedLoc &place : possible_places(at))
      unit_.pointer_comparison_lines.insert(place.getLine());
  }
  for (const FunctionProtoType *type : host_types) {
    if (unsupported_type(context, *type, type->getParamTypes(), nullptr).empty())
      unit_.host_pointers.push_back(complete(signature_of(context, *type), *type));
  }
}

void CalleeRecorder::add(const FunctionDecl &function, const FunctionDecl *twin) {
  const std::string symbol = symbols_.getName(twin != nullptr ? twin : &function);
  if (!unit_.is_device) add_count_functions(function);
  if (unit_.callees.contains(symbol)) return;
  unit_.callees.emplace(symbol, describe(function, twin != nullptr));
  if (!unit_.is_device) return keep_on_host(function);
  // Sema would check it as device code, and CodeGen would compile a method written in its class.
  if (auto *definition = const_cast<FunctionDecl *>(function.getDefinition())) {
    definition->setBody(CompoundStmt::Create(compiler_.getASTContext(), {}, {},
                                             definition->getLocation(), definition->getEndLoc()));
  }
}

void CalleeRecorder::add(const VarDecl &variable) {
  if (!unit_.is_device || !has_host_symbol(variable) || is_standard_stream(variable) ||
      is_library_variable(variable))
    return;
  unit_.host_variables.emplace(symbols_.getName(&variable), source_name(variable));
}

void CalleeRecorder::add_generated(const FunctionDecl &function, Callee::Records records) {
  const auto &type = *function.getType()->castAs<FunctionProtoType>();
  records.emplace_back(records::kSignature,
                       records::encode(complete(signature_of(function), type)));
  records.emplace_back(records::kOrigin, records::kUser);
  const std::string symbol = function.getNameAsString();
  unit_.callees.emplace(symbol, Callee{symbol, false, std::move(records)});
}

void CalleeRecorder::add_count_functions(const FunctionDecl &function) {
  for (const FunctionDecl *called : contracts_.count_functions(function)) {
    if (unit_.callees.emplace(symbols_.getName(called), describe(*called, false)).second)
      keep_on_host(*called);
  }
}

// CodeGen would drop a static, inline or template function that only kernels call.
void CalleeRecorder::keep_on_host(const FunctionDecl &function) {
  auto *definition = const_cast<FunctionDecl *>(function.getDefinition());
  if (definition == nullptr) return;
  ASTContext &context = compiler_.getASTContext();
  const GVALinkage linkage = context.GetGVALinkageForFunction(definition);
  if (linkage != GVA_Internal && linkage != GVA_DiscardableODR) return;
  definition->addAttr(UsedAttr::CreateImplicit(context));
  compiler_.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(definition));
}

void CalleeRecorder::refuse(const FunctionDecl &function, const std::string &reason) {
  const bool has_variants = isa<CXXConstructorDecl, CXXDestructorDecl>(function);
  for (const std::string &symbol : has_variants ? symbols_.getAllManglings(&function)
                                                : std::vector{symbols_.getName(&function)}) {
    unit_.callees.emplace(
        symbol,
        Callee{
            symbol, false, {{records::kName, source_name(function)}, {records::kRefusal, reason}}});
  }
}

void CalleeRecorder::refuse_call(const FunctionDecl &function, SourceLocation at,
                                 const std::string &reason) {
  for (const PresumedLoc &place : possible_places(at))
    unit_.callees.at(symbols_.getName(&function)).refused_lines.emplace(place.getLine(), reason);
}

void CalleeRecorder::add_device_imports(const std::vector<Decl *> &definitions) {
  const llvm::StringSet<> imports = device_imports(compiler_.getCodeGenOpts().OffloadObjects);
  std::vector<const Decl *> pending(definitions.begin(), definitions.end());
  while (!imports.empty() && !pending.empty()) {
    const Decl *decl = pending.back();
    pending.pop_back();
    if (decl->isTemplated() || relaxation_.keeps_stock_rules(decl->getLocation())) continue;
    if (isa<NamespaceDecl, LinkageSpecDecl>(decl)) {
      llvm::append_range(pending, cast<DeclContext>(decl)->decls());
    }
    const auto *function = dyn_cast<FunctionDecl>(decl);
    if (function != nullptr && function->getIdentifier() != nullptr &&
        !function->hasAttr<CUDADeviceAttr>() && !function->hasAttr<CUDAGlobalAttr>() &&
        !function->getReturnType()->isUndeducedType() &&
        imports.contains(symbols_.getName(function))) {
      function->doesThisDeclarationHaveABody() ? add(*function) : add_count_functions(*function);
    }
  }
}

}  // namespace hostrpc::frontend
