#include "compiler/frontend/statements/outliner.h"

#include <clang/AST/Attr.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/Lexer.h>
#include <llvm/ADT/SmallVectorExtras.h>

#include "compiler/common/records.h"
#include "compiler/frontend/ast/openmp_sides.h"
#include "compiler/frontend/ast/signature.h"
#include "compiler/frontend/checks/checks.h"
#include "compiler/frontend/statements/host_half.h"
#include "compiler/frontend/statements/sharing.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

std::optional<contracts::FunctionUse> contract_of(const FunctionDecl &function,
                                                  UserContracts &written) {
  if (function.getIdentifier() == nullptr && !function.isOverloadedOperator()) return std::nullopt;
  if (!function.getType()->isFunctionProtoType()) return std::nullopt;
  const contracts::ParsedFile parsed = contracts::parse_line({}, written.find(function));
  const bool is_c_library = function.isExternC() && is_from_system_header(function);
  if (parsed.entries.empty() && !is_c_library) return std::nullopt;
  const contracts::Signature signature = signature_of(function);
  const contracts::Entry *entry = parsed.entries.empty()
                                      ? contracts::library_entry(function.getName(), signature)
                                      : &parsed.entries.front();
  return entry != nullptr ? std::optional(bind(*entry, signature)) : std::nullopt;
}

// What messages, statistics and traces call the statement: the start of its text.
std::string text_of(const Expr &expr, const ASTContext &context) {
  constexpr size_t kMostBytes = 48;
  const SourceManager &sources = context.getSourceManager();
  SmallVector<StringRef> words;
  llvm::SplitString(Lexer::getSourceText(sources.getExpansionRange(expr.getSourceRange()), sources,
                                         context.getLangOpts()),
                    words);
  std::string text = llvm::join(words, " ");
  // The calls of a `for` over a range are not written anywhere.
  if (llvm::none_of(text, llvm::isAlnum)) return "for (... : ...)";
  if (text.size() <= kMostBytes) return text;
  size_t end = kMostBytes;
  while ((text[end] & 0xc0) == 0x80) --end;  // Not within a character of UTF-8.
  return text.substr(0, end) + "...";
}

std::string contract_line(const Statement &statement) {
  std::vector<std::string> parameters;
  for (const auto [index, operand] : llvm::enumerate(statement.operands)) {
    parameters.push_back("p" + std::to_string(index) + (operand.contract.empty() ? "" : ": ") +
                         operand.contract);
  }
  return "function(" + llvm::join(parameters, ", ") + (statement.is_posted ? ") no_wait" : ")");
}

}  // namespace

Outliner::Outliner(CompilerInstance &compiler, Relaxation &relaxation, UserContracts &contracts,
                   const Unit &unit)
    : compiler_(compiler),
      relaxation_(relaxation),
      unit_(unit),
      sides_(compiler.getSema(), relaxation),
      planning_{
          sides_, effects_,
          [&contracts](const FunctionDecl &function) { return contract_of(function, contracts); }},
      device_(compiler.getASTContext()) {}

Outliner::Roots Outliner::find_roots(ArrayRef<Decl *> definitions) {
  if (!unit_.is_openmp) return {find_device_roots(compiler_.getSema(), definitions), {}};
  Roots roots;
  for (Decl *decl : definitions) {
    for_each_definition(*decl, [&](FunctionDecl &function) {
      if (!find_target_regions(function.getBody()).empty()) {
        roots.with_regions.push_back(&function);
      } else if (OMPDeclareTargetDeclAttr::isDeclareTargetDeclaration(&function) &&
                 !is_for_host_only(function) && sides_.context().DeclMustBeEmitted(&function)) {
        roots.declarations.push_back(&function);
      }
    });
  }
  return roots;
}

void Outliner::walk(const Roots &roots, llvm::function_ref<void(FunctionDecl &, bool)> visit) {
  std::vector<const Stmt *> regions;
  for (FunctionDecl *function : roots.with_regions) {
    visit(*function, true);
    llvm::append_range(regions, find_target_regions(function->getBody()));
  }
  walk_device_functions(
      compiler_.getSema(), roots.declarations, regions,
      {[&](const FunctionDecl &function) { return sides_.of(function) == Side::kHost; },
       [&](FunctionDecl &function) { visit(function, false); }});
}

// Every call of such a function is part of a statement, even if the device could have it.
bool Outliner::takes_host_objects(const FunctionDecl &function) {
  const auto is_hosts = [&](QualType type) { return sides_.is_host_class(type); };
  return sides_.of(function) == Side::kBoth && !sides_.keeps_stock_rules(function) &&
         (is_hosts(function.getReturnType()) || llvm::any_of(parameter_types(function), is_hosts) ||
          (isa<CXXConstructorDecl, CXXDestructorDecl>(function) &&
           is_hosts(cast<CXXMethodDecl>(function).getFunctionObjectParameterType()) &&
           has_library_part(cast<CXXMethodDecl>(function).getFunctionObjectParameterType())));
}

void Outliner::share_types(FunctionDecl &function, bool only_regions) {
  if (!only_regions) return share_types_of(sides_, function);
  for (const OMPExecutableDirective *region : find_target_regions(function.getBody()))
    share_types_of(sides_, *region);
}

void Outliner::run(ArrayRef<Decl *> definitions) {
  Roots roots = find_roots(definitions);
  if (unit_.is_openmp) walk(roots, std::bind_front(&Outliner::share_types, this));
  std::erase_if(roots.declarations, [&](const Decl *root) {
    auto *function = dyn_cast<FunctionDecl>(const_cast<Decl *>(root));
    if (function == nullptr || !takes_host_objects(*function)) return false;
    if (unit_.is_device && !unit_.is_openmp) function->setBody(nullptr);
    return true;
  });
  walk(roots, std::bind_front(&Outliner::plan, this));
  unit_.is_device ? device_.commit() : define_functions(definitions);
}

void Outliner::plan(FunctionDecl &function, bool only_regions) {
  if (function.getBody() == nullptr || !planned_.insert(&function).second) return;
  const FunctionPlan plan = plan_function(planning_, function, only_regions);
  note(plan.chosen);
  note(plan.alternative);
  for (const Refusal &refusal : plan.chosen.refusals) {
    if (unit_.is_device && reported_.emplace(refusal.location, refusal.message).second)
      report(compiler_.getDiagnostics(), DiagnosticsEngine::Error, refusal.location,
             refusal.message);
  }
  if (!plan.chosen.refusals.empty()) return void(refused_.insert(&function));
  for (const auto &step : plan.chosen.steps) std::visit([&](const auto &one) { call(one); }, step);
  device_.finish(plan);
}

// Things that look alike are told apart by their order.
std::string Outliner::symbol_for(const std::string &fingerprint, const void *thing) {
  auto &namesakes = namesakes_[fingerprint];
  if (!llvm::is_contained(namesakes, thing)) namesakes.push_back(thing);
  return (records::kStatementPrefix + unit_.id + "_" + fingerprint + "_" +
          llvm::Twine(llvm::find(namesakes, thing) - namesakes.begin()))
      .str();
}

std::string Outliner::symbol_for(const Statement &statement) {
  return symbol_for(statement.fingerprint, statement.expr);
}

std::string Outliner::symbol_for(const HostObject &object) {
  const QualType type = object.type.getCanonicalType().getUnqualifiedType();
  return symbol_for(fingerprint(type, sides_.context()), type.getTypePtr());
}

void Outliner::note(const Plan &plan) {
  for (const auto &step : plan.steps) {
    definitions_.emplace(std::visit([&](const auto &one) { return symbol_for(one); }, step), step);
  }
}

Callee::Records Outliner::records_of(const Statement &statement) {
  ASTNameGenerator symbols(sides_.context());
  llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>> listed;
  std::vector<std::string> taken_for_hosts;
  for (const HostUse &use : statement.callees) {
    const auto &function = *cast<FunctionDecl>(use.used);
    if (must_be_listed(function, relaxation_)) listed.insert(source_name(function));
    if (!unit_.is_openmp || is_from_system_header(function) || is_for_host_only(function)) continue;
    llvm::append_range(taken_for_hosts, isa<CXXConstructorDecl>(function)
                                            ? symbols.getAllManglings(&function)
                                            : std::vector{symbols.getName(&function)});
  }
  const auto symbol_of = [&](const FunctionDecl *function) { return symbols.getName(function); };
  return {
      {records::kName, text_of(*statement.expr, sides_.context())},
      {records::kContract, contract_line(statement)},
      {records::kStatement, statement.is_plain_output ? records::kPlainOutput.str() : "1"},
      {records::kVariables, llvm::join(statement.variables, ",")},
      {records::kCallees, llvm::join(listed, ";")},
      {records::kHostOnly, llvm::join(taken_for_hosts, ";")},
      {records::kOvertaking, llvm::join(llvm::map_to_vector(statement.unseen, symbol_of), ";")}};
}

void Outliner::call(const Statement &statement) {
  ASTContext &context = sides_.context();
  const SourceLocation at = statement.expr->getBeginLoc();
  FunctionDecl &function = *Builder(context, at).function_for(statement, symbol_for(statement));
  device_.replace(statement, function);
  if (!unit_.is_device) return;
  generated_[&function] = records_of(statement);
  llvm::append_range(callees_, statement.callees);
}

void Outliner::call(const HostObject &object) {
  ASTContext &context = sides_.context();
  const std::string symbol = symbol_for(object);
  FunctionDecl *&destroy = destructions_[symbol];
  if (destroy == nullptr) {
    destroy = Builder(context, (*object.slot)->getBeginLoc())
                  .function(symbol, context.VoidTy, {context.VoidPtrTy});
    generated_[destroy] = {{records::kName, "~" + object.type.getUnqualifiedType().getAsString(
                                                      context.getPrintingPolicy())},
                           {records::kContract, "function(object: handle)"},
                           {records::kStatement, "1"}};
  }
  device_.replace(object, *destroy);
}

// With CUDA and HIP the device's code is at hand. It says which functions are needed, and may want
// some from code that only it reaches, under #ifdef __CUDA_ARCH__.
void Outliner::define_functions(ArrayRef<Decl *> definitions) {
  const auto &device_objects = compiler_.getCodeGenOpts().OffloadObjects;
  const llvm::StringSet<> imports = device_imports(device_objects);
  const auto is_missing = [&](StringRef symbol) {
    return symbol.starts_with(records::kStatementPrefix) && !definitions_.contains(symbol.str());
  };
  if (llvm::any_of(imports.keys(), is_missing)) {
    Roots all;
    for (Decl *decl : definitions) {
      for_each_definition(*decl, [&](FunctionDecl &function) {
        if (sides_.of(function) != Side::kHost && !sides_.keeps_stock_rules(function) &&
            !takes_host_objects(function))
          all.declarations.push_back(&function);
      });
    }
    walk(all, std::bind_front(&Outliner::plan, this));
  }
  device_.undo();
  for (const auto &[symbol, step] : definitions_) {
    if (!device_objects.empty() && !imports.contains(symbol)) continue;
    if (const auto *object = std::get_if<HostObject>(&step)) {
      emit_destruction(compiler_, object->type, (*object->slot)->getBeginLoc(), symbol);
    } else {
      emit_statement(compiler_, std::get<Statement>(step), symbol);
    }
  }
}

void Outliner::record(CalleeRecorder &recorder) const {
  for (const auto &[function, records] : generated_)
    recorder.add_generated(*cast<FunctionDecl>(function), records);
}

}  // namespace hostrpc::frontend
