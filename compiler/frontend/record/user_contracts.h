// Finds the contracts that the user has written, as annotations or in side files, and reports each
// mistake in them with its line.
#pragma once

#include <clang/AST/Mangle.h>

#include <set>

#include "common/contracts/contract_set.h"
#include "compiler/frontend/ast/relaxation.h"

namespace hostrpc::frontend {

class UserContracts {
 public:
  UserContracts(clang::ASTContext &context, const contracts::ContractSet &side_files)
      : context_(context), side_files_(side_files), symbols_(context) {}

  // Covers the functions that no kernel calls too.
  void check_declarations(const clang::DeclContext &scope, Relaxation &relaxation);

  // The function's contract, as a side file's line. Empty if it has none, or a wrong one.
  std::string find(const clang::FunctionDecl &function);

  // Warns of an entry that is probably the misspelt name of `function`, which has no contract.
  void suggest(const clang::FunctionDecl &function);

 private:
  std::optional<std::string> from_annotations(const clang::FunctionDecl &function);
  std::optional<contracts::FunctionUse> bind_annotations(const clang::FunctionDecl &declaration,
                                                         std::string &line);
  std::string from_side_file(const clang::FunctionDecl &function);
  clang::SourceLocation locate(const contracts::Place &place);
  void report(clang::SourceLocation location, const std::string &message,
              const clang::FunctionDecl &function);

  clang::ASTContext &context_;
  const contracts::ContractSet &side_files_;
  clang::ASTNameGenerator symbols_;
  std::set<std::pair<clang::SourceLocation, std::string>> reported_;
  std::set<std::string, std::less<>> declared_;
};

}  // namespace hostrpc::frontend
