#include "compiler/frontend/record/user_contracts.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclCXX.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/Support/FormatVariadic.h>

#include "compiler/common/records.h"
#include "compiler/frontend/ast/signature.h"
#include "compiler/frontend/checks/checks.h"

namespace hostrpc::frontend {

using namespace clang;

llvm::SmallVector<const AnnotateAttr *> annotations(const Decl &decl) {
  llvm::SmallVector<const AnnotateAttr *> ours;
  for (const auto *annotation : decl.specific_attrs<AnnotateAttr>()) {
    if (annotation->getAnnotation().starts_with(records::kAnnotationPrefix))
      ours.push_back(annotation);
  }
  return ours;
}

namespace {

llvm::StringRef words_of(const AnnotateAttr &annotation) {
  return annotation.getAnnotation().drop_front(records::kAnnotationPrefix.size());
}

bool is_annotated(const FunctionDecl &function, bool counts_inherited) {
  const auto has_one = [&](const Decl *decl) {
    return llvm::any_of(annotations(*decl), [&](const Attr *found) {
      return counts_inherited || !found->isInherited();
    });
  };
  return has_one(&function) || llvm::any_of(function.parameters(), has_one);
}

// A declaration's annotations, put together as a side file's line.
class AnnotatedLine {
 public:
  explicit AnnotatedLine(const FunctionDecl &function) : places_{{0, function.getLocation()}} {
    llvm::ListSeparator comma;
    for (const ParmVarDecl *parameter : function.parameters()) {
      // The parameters of a pack share a name.
      const auto has_its_name = [&](const ParmVarDecl *other) {
        return other->getName() == parameter->getName();
      };
      const bool is_named =
          !parameter->getName().empty() && llvm::count_if(function.parameters(), has_its_name) == 1;
      text_.append(llvm::StringRef(comma)).append(is_named ? parameter->getName() : "_");
      add(*parameter, ": ");
    }
    if (function.isVariadic()) text_.append(llvm::StringRef(comma)).append("...");
    text_ += ")";
    add(function, " -> ");
  }

  const std::string &text() const { return text_; }
  SourceLocation locate(unsigned column) const {
    return std::prev(places_.lower_bound(column))->second;
  }

 private:
  // A declaration's own annotation stands in for those that it inherits.
  void add(const Decl &decl, llvm::StringRef sign) {
    auto found = annotations(decl);
    if (!llvm::all_of(found, std::mem_fn(&Attr::isInherited)))
      llvm::erase_if(found, std::mem_fn(&Attr::isInherited));
    // no_wait is about the function rather than its result, and ends the line.
    const auto is_flag = [&](const AnnotateAttr *annotation) {
      return isa<FunctionDecl>(decl) && words_of(*annotation) == "no_wait";
    };
    llvm::partition(found, std::not_fn(is_flag));
    for (const AnnotateAttr *annotation : found) {
      places_[text_.size()] = annotation->getLocation();
      text_.append(is_flag(annotation) ? " " : sign).append(words_of(*annotation));
    }
  }

  std::string text_ = "function(";
  std::map<unsigned, SourceLocation> places_;
};

// A later declaration may add to a contract, but not change it.
bool extends(const contracts::FunctionUse &later, const contracts::FunctionUse &earlier) {
  for (const auto &[now, before] : llvm::zip(later.parameters, earlier.parameters)) {
    if (before && now != before) return false;
  }
  for (const contracts::AllocatedBlock &block : earlier.allocated_blocks) {
    if (!llvm::is_contained(later.allocated_blocks, block)) return false;
  }
  return !earlier.result ||
         (later.result == earlier.result && later.result_size == earlier.result_size);
}

}  // namespace

void UserContracts::report(SourceLocation location, const std::string &message,
                           const ValueDecl &subject) {
  if (!reported_.emplace(location, message).second) return;

  const std::string name = source_name(subject);
  frontend::report(context_.getDiagnostics(), DiagnosticsEngine::Error, location,
                   "in the contract of '" + name + "': " + message);
  if (context_.getSourceManager().getFileID(
          context_.getSourceManager().getExpansionLoc(location)) !=
      context_.getSourceManager().getFileID(
          context_.getSourceManager().getExpansionLoc(subject.getLocation()))) {
    frontend::report(context_.getDiagnostics(), DiagnosticsEngine::Note, subject.getLocation(),
                     "'" + name + "' declared here");
  }
}

SourceLocation UserContracts::locate(const contracts::Place &place) {
  SourceManager &sources = context_.getSourceManager();
  const OptionalFileEntryRef file = sources.getFileManager().getOptionalFileRef(place.file);
  return file ? sources.translateLineCol(sources.getOrCreateFileID(*file, SrcMgr::C_User),
                                         place.line, place.column)
              : SourceLocation();
}

std::optional<contracts::FunctionUse> UserContracts::bind_annotations(
    const FunctionDecl &declaration, std::string &line) {
  const AnnotatedLine annotated(declaration);
  contracts::ParsedFile parsed = contracts::parse_line({}, annotated.text());
  contracts::FunctionUse use;
  if (parsed.entries.empty()) {
    use.mistake = parsed.mistakes.front();
  } else {
    declare_count_functions(parsed.entries.front(), declaration);
    use = bind(parsed.entries.front(), signature_of(declaration));
    line = record_of(parsed.entries.front());
  }
  if (!use.mistake) return use;
  report(context_.getSourceManager().getExpansionLoc(annotated.locate(use.mistake->place.column)),
         use.mistake->message, declaration);
  return std::nullopt;
}

// Counts name the parameters as the annotated declaration does.
std::optional<std::string> UserContracts::from_annotations(const FunctionDecl &function) {
  llvm::SmallVector<const FunctionDecl *> annotated;
  for (const FunctionDecl *declaration = function.getMostRecentDecl(); declaration != nullptr;
       declaration = declaration->getPreviousDecl()) {
    if (is_annotated(*declaration, false)) annotated.insert(annotated.begin(), declaration);
  }
  if (annotated.empty() && is_annotated(function, true)) annotated.push_back(&function);
  if (annotated.empty()) return std::nullopt;

  std::string line;
  std::optional<contracts::FunctionUse> earlier;
  for (const FunctionDecl *declaration : annotated) {
    const std::optional<contracts::FunctionUse> use = bind_annotations(*declaration, line);
    if (!use) return "";
    if (earlier && !extends(*use, *earlier)) {
      report(declaration->getLocation(), "it differs from that of an earlier declaration",
             *declaration);
    }
    earlier = use;
  }
  return line;
}

std::string UserContracts::from_side_file(const FunctionDecl &function, bool is_used) {
  const std::string name = source_name(function);
  const std::string symbol = host_symbol(symbols_, function);
  declared_.insert({name, symbol});
  if (side_files_.first_named(name) == nullptr && side_files_.first_named(symbol) == nullptr)
    return "";
  const contracts::Signature signature = signature_of(function);
  const contracts::Entry *found = side_files_.find(symbol, name, signature);
  if (found == nullptr) return "";
  contracts::Entry entry = *found;
  declare_count_functions(entry, function);
  // A file that does not call the function need not include the headers of its counts.
  const auto is_missing = [](const auto &named) { return !named.second.problem.empty(); };
  if (!is_used && llvm::any_of(entry.functions, is_missing)) return "";
  const std::optional<contracts::Mistake> mistake = bind(entry, signature).mistake;
  if (!mistake) return record_of(entry);
  report(locate(mistake->place),
         mistake->message + (signature.is_overloaded
                                 ? "; to mean another overload, name it by its mangled symbol"
                                 : ""),
         function);
  return "";
}

std::string UserContracts::find(const FunctionDecl &function) { return find(function, true); }

std::string UserContracts::find(const FunctionDecl &function, bool is_used) {
  if (isa<CXXConstructorDecl, CXXDestructorDecl, CXXDeductionGuideDecl>(function)) return "";
  if (std::optional<std::string> line = from_annotations(function)) return *line;
  return side_files_.entries().empty() ? "" : from_side_file(function, is_used);
}

void UserContracts::check_use(const FunctionDecl &function) {
  if (!used_.insert(&function).second) return;
  find(function);
  if (function.isCXXInstanceMember() &&
      cast<CXXMethodDecl>(function).isImplicitObjectMemberFunction())
    check_structs_behind({cast<CXXMethodDecl>(function).getThisType()});
  const auto *type = function.getType()->getAs<FunctionProtoType>();
  if (type != nullptr && !function.getReturnType()->isUndeducedType())
    with_members(signature_of(function), *type);
}

void UserContracts::check_declarations(const DeclContext &scope, Relaxation &relaxation) {
  for (const Decl *decl : scope.decls()) {
    if (decl->isTemplated() || decl->isInvalidDecl() || decl->isImplicit() ||
        relaxation.keeps_stock_rules(decl->getLocation()))
      continue;
    if (const auto *record = dyn_cast<RecordDecl>(decl);
        record != nullptr && record->isCompleteDefinition())
      check_members(*record);
    if (isa<NamespaceDecl, LinkageSpecDecl, RecordDecl>(decl))
      check_declarations(*cast<DeclContext>(decl), relaxation);
    const auto *function = dyn_cast<FunctionDecl>(decl);
    if (function != nullptr && !function->hasAttr<CUDADeviceAttr>() &&
        !function->hasAttr<CUDAGlobalAttr>() && !function->getReturnType()->isUndeducedType()) {
      find(*function, false);
    }
  }
}

void UserContracts::suggest(const FunctionDecl &function) {
  const std::string name = source_name(function);
  const unsigned most_edits = name.size() < 6 ? 1 : 2;
  for (const contracts::Entry &entry : side_files_.entries()) {
    for (const std::string &written : entry.names) {
      if (written == name || declared_.contains(written) ||
          llvm::StringRef(written).edit_distance(name, true, most_edits) > most_edits)
        continue;
      frontend::report(
          context_.getDiagnostics(), DiagnosticsEngine::Warning, locate(entry.place),
          llvm::formatv(
              "nothing here declares '{0}', and a kernel calls '{1}', which has no contract",
              written, name));
    }
  }
}

}  // namespace hostrpc::frontend
