// A private copy of a host function, simplified until ScalarEvolution can read its loops. A marker
// stands before each access, and no pass drops or moves that as it may a load.
#pragma once

#include <llvm/IR/Instructions.h>
#include <llvm/IR/PassManager.h>

#include "common/contracts/contract_set.h"

namespace hostrpc::summary {

struct Marker {
  enum Flag : uint8_t {
    kReads = 1,
    kWrites = 2,
    kWritesAll = 4,
    kCopies = 8,     // What is read may be a pointer, for which there is no load.
    kUnsized = 16,   // The size means nothing.
    kAnywhere = 32,  // Nor does the pointer.
  };

  // Nothing if the value is not a marker's call.
  static std::optional<Marker> of(llvm::Value &value);

  llvm::CallInst *call;

  llvm::Value *pointer() const { return call->getArgOperand(0); }
  llvm::Value *size() const { return call->getArgOperand(1); }
  bool has(Flag flag) const {
    return (llvm::cast<llvm::ConstantInt>(call->getArgOperand(2))->getZExtValue() & flag) != 0;
  }
};

// A function that leaves its module with this object, and the analyses of it.
class ScratchFunction {
 public:
  explicit ScratchFunction(llvm::Function &original);
  ScratchFunction(const ScratchFunction &) = delete;
  ScratchFunction &operator=(const ScratchFunction &) = delete;
  ~ScratchFunction();

  llvm::Function &function() const { return *function_; }
  llvm::FunctionAnalysisManager &analyses() { return analyses_; }

 private:
  llvm::Function *function_;
  llvm::ModuleAnalysisManager module_analyses_;
  llvm::FunctionAnalysisManager analyses_;
};

// Inlines callees, marks the accesses and simplifies. A call no longer has the pointers whose use
// its markers describe in full, and a struct on the stack is only read. Returns false if the
// function is too large.
bool mark_and_simplify(ScratchFunction &copy, const contracts::ContractSet &side_files);

}  // namespace hostrpc::summary
