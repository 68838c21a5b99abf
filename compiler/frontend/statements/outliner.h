// Turns the parts of device code that need the host into calls of generated host functions. From
// there on they are ordinary calls. See docs/internals/statements.md.
#pragma once

#include "compiler/frontend/record/callees.h"
#include "compiler/frontend/statements/device_half.h"

namespace hostrpc::frontend {

class Outliner {
 public:
  Outliner(clang::CompilerInstance &compiler, Relaxation &relaxation, UserContracts &contracts,
           const Unit &unit);

  // Rewrites the device's code, or defines the host's functions.
  void run(llvm::ArrayRef<clang::Decl *> definitions);

  // The rest is for the device's compilation.

  bool is_generated(const clang::Decl *function) const { return generated_.contains(function); }
  // Whether an error has been reported for the function, which is then left as it was.
  bool is_refused(const clang::Decl *function) const { return refused_.contains(function); }
  // The host functions that the generated ones call.
  llvm::ArrayRef<HostUse> callees() const { return callees_; }
  void record(CalleeRecorder &recorder) const;

 private:
  struct Roots {
    std::vector<const clang::Decl *> declarations;
    std::vector<clang::FunctionDecl *> with_regions;
  };

  Roots find_roots(llvm::ArrayRef<clang::Decl *> definitions);
  void walk(const Roots &roots, llvm::function_ref<void(clang::FunctionDecl &, bool)> visit);
  bool takes_host_objects(const clang::FunctionDecl &function);
  void share_types(clang::FunctionDecl &function, bool only_regions);
  void plan(clang::FunctionDecl &function, bool only_regions);
  std::string symbol_for(const Statement &statement);
  std::string symbol_for(const HostObject &object);
  std::string symbol_for(const std::string &fingerprint, const void *thing);
  void call(const Statement &statement);
  void call(const HostObject &object);
  void note(const Plan &plan);
  void define_functions(llvm::ArrayRef<clang::Decl *> definitions);
  Callee::Records records_of(const Statement &statement);

  clang::CompilerInstance &compiler_;
  Relaxation &relaxation_;
  const Unit &unit_;
  Sides sides_;
  Effects effects_{sides_};
  Planning planning_;
  DeviceHalf device_;
  llvm::DenseSet<const clang::FunctionDecl *> planned_;
  llvm::DenseSet<const clang::Decl *> refused_;
  std::set<std::pair<clang::SourceLocation, std::string>> reported_;
  llvm::StringMap<llvm::SmallVector<const void *, 1>> namesakes_;
  llvm::MapVector<const clang::Decl *, Callee::Records> generated_;
  std::map<std::string, clang::FunctionDecl *> destructions_;
  std::vector<HostUse> callees_;
  std::map<std::string, std::variant<Statement, HostObject>> definitions_;  // By symbol.
};

}  // namespace hostrpc::frontend
