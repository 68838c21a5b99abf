// Threads one more pointer parameter from the kernels down to the functions that need it.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstrTypes.h>

namespace hostrpc::pass {

// Replaces `function` by one that also takes a pointer. Its calls are left as they are.
llvm::Function *add_last_parameter(llvm::Function &function);
// Replaces `function` by one of `type`, which must start with the function's parameters.
llvm::Function *change_type(llvm::Function &function, llvm::FunctionType &type);

// Defines a function that only calls `declaration`, and takes its place wherever it is not called.
llvm::Function *thunk_for_address(llvm::Function &declaration);

class HiddenParameter {
 public:
  // Rewrites `users` and their callers, except kernels. Until pass_down(), calls pass null.
  HiddenParameter(llvm::Module &program, llvm::SetVector<llvm::Function *> users);

  // The functions from which a user can be reached, kernels included.
  llvm::ArrayRef<llvm::Function *> holders() const { return holders_; }
  // Null in a kernel.
  llvm::Value *received_by(llvm::Function &holder) const;
  void pass_down(
      const llvm::DenseMap<const llvm::Function *, llvm::Value *> &value_in_holder) const;

 private:
  std::vector<llvm::Function *> holders_;
  std::vector<llvm::CallBase *> calls_;
};

}  // namespace hostrpc::pass
