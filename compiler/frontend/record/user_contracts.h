// Finds the contracts that the user has written, as annotations or in side files, and reports each
// mistake in them with its line.
#pragma once

#include <clang/AST/Mangle.h>

#include <set>

#include "common/contracts/contract_set.h"
#include "compiler/frontend/ast/relaxation.h"
#include "compiler/frontend/record/unit.h"

namespace hostrpc::frontend {

class UserContracts {
 public:
  UserContracts(clang::ASTContext &context, const Unit &unit)
      : context_(context), unit_(unit), side_files_(unit.options.side_files), symbols_(context) {}

  // Covers the functions that no kernel calls too.
  void check_declarations(const clang::DeclContext &scope, Relaxation &relaxation);

  // Reports the mistakes that a call of the function would meet, in its structs too.
  void check_use(const clang::FunctionDecl &function);

  // The function's contract, as records::kContract. Empty if it has none, or a wrong one.
  std::string find(const clang::FunctionDecl &function);
  // The functions that its counts call.
  std::vector<const clang::FunctionDecl *> count_functions(const clang::FunctionDecl &function);

  // Checks the contracts of the structs that a function of this type leads to, and stores those of
  // the side files in its signature.
  contracts::Signature with_members(contracts::Signature signature,
                                    const clang::FunctionProtoType &type);

  // Warns of an entry that is probably the misspelt name of `function`, which has no contract.
  void suggest(const clang::FunctionDecl &function);

 private:
  std::optional<std::string> from_annotations(const clang::FunctionDecl &function);
  std::optional<contracts::FunctionUse> bind_annotations(const clang::FunctionDecl &declaration,
                                                         std::string &line);
  std::string from_side_file(const clang::FunctionDecl &function, bool is_used);
  std::string find(const clang::FunctionDecl &function, bool is_used);
  clang::SourceLocation locate(const contracts::Place &place);
  void report(clang::SourceLocation location, const std::string &message,
              const clang::ValueDecl &subject);

  // count_functions.cpp. Fills in Entry::functions, as seen from `function`.
  void declare_count_functions(contracts::Entry &entry, const clang::FunctionDecl &function);

  // member_contracts.cpp
  void check_members(const clang::RecordDecl &record);
  void check_structs_behind(std::vector<clang::QualType> pending);

  clang::ASTContext &context_;
  const Unit &unit_;
  const contracts::ContractSet &side_files_;
  clang::ASTNameGenerator symbols_;
  std::set<std::pair<clang::SourceLocation, std::string>> reported_;
  std::set<std::string, std::less<>> declared_;
  std::map<const clang::FunctionDecl *, std::vector<const clang::FunctionDecl *>> count_functions_;
  llvm::DenseSet<const clang::RecordDecl *> walked_;
  llvm::DenseSet<const clang::FunctionDecl *> used_;
};

llvm::SmallVector<const clang::AnnotateAttr *> annotations(const clang::Decl &decl);

}  // namespace hostrpc::frontend
