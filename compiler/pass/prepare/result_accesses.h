// What the checks of results and of their members share: how much an access uses, and where the
// host may have changed an original.
#pragma once

#include "compiler/pass/prepare/prepare.h"

namespace hostrpc::pass {

// As an i64.
llvm::Value *address_of(llvm::IRBuilder<> &builder, llvm::Value *pointer);

class ResultAccesses {
 public:
  explicit ResultAccesses(Callees &callees) : callees_(callees) {}

  // 0 for a string function, which stops at the terminator. Null where the host gets the original.
  llvm::Value *size_of(llvm::Use &access);
  bool is_users_host_call(const llvm::CallInst &call);
  // Walks from the call until it is made again.
  llvm::SmallPtrSet<const llvm::Instruction *, 32> after_the_host_may_run(
      const llvm::CallInst &call);
  // As they were when this was first asked.
  const llvm::SmallVector<llvm::Instruction *> &places_where_host_runs(llvm::Function &function);
  // The window is empty at the function's start and, if it `is_late`, after each of those places.
  llvm::Value *new_window(llvm::Function &function, uint64_t bytes, bool is_late);

 private:
  bool lets_host_run_itself(const llvm::Instruction &instruction);
  bool lets_host_run(const llvm::Instruction &instruction);

  Callees &callees_;
  llvm::DenseMap<const llvm::Function *, bool> lets_host_run_;
  std::map<llvm::Function *, llvm::SmallVector<llvm::Instruction *>> places_;
};

}  // namespace hostrpc::pass
