// A module of the host functions that kernels reach, gathered from all files and made easy to read.
#pragma once

#include <llvm/IR/PassManager.h>

#include <map>

#include "compiler/summary/host_symbols.h"

namespace hostrpc::summary {

// An attribute of a declaration in the closure: the program defines the function, so it is not a
// library's of the same name.
constexpr llvm::StringLiteral kProgramsOwn = "hostrpc-programs-own";

// An attribute of a definition: other code may run in its place.
constexpr llvm::StringLiteral kReplaceable = "hostrpc-replaceable";

// Small functions are inlined, and local variables become values. Nothing else is optimised: a
// load whose value is unused must stay, as the linked code may still make it.
class Closure {
 public:
  Closure(HostSymbols &symbols, llvm::LLVMContext &context);

  // The function, with the callees that fit a limit; the others are declarations. Null if the
  // function's code is not at hand. A variable has the attributes in marks.h that hold in all
  // files.
  llvm::Function *add(llvm::StringRef symbol);

 private:
  llvm::Function *declare(Definition source);
  llvm::Value *declare_used(llvm::GlobalValue &used);
  llvm::GlobalVariable *declare_variable(llvm::GlobalVariable &source);
  void define(llvm::Function &function, unsigned depth);
  bool copy_body(llvm::Function &source, llvm::Function &function);
  bool inline_callees(llvm::Function &function, unsigned depth);
  void promote_variables(llvm::Function &function);

  HostSymbols &symbols_;
  llvm::Module module_;
  llvm::FunctionAnalysisManager analyses_;
  std::map<std::pair<const llvm::Function *, bool>, llvm::Function *> functions_;  // By Definition.
  llvm::DenseMap<const llvm::GlobalVariable *, llvm::GlobalVariable *> local_variables_;
  llvm::StringMap<llvm::GlobalVariable *> other_variables_;
  llvm::DenseMap<const llvm::Function *, Definition> unread_;
  llvm::DenseSet<const llvm::Function *> inlinable_;
  size_t budget_ = 0;  // In instructions.
};

}  // namespace hostrpc::summary
