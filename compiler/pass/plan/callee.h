// What is known of the host function that a call names: its source types and its contract.
#pragma once

#include <llvm/IR/Instructions.h>

#include "common/contracts/contract_set.h"

namespace hostrpc::pass {

// A call of this stands for one through the host function pointer in its last operand.
constexpr llvm::StringLiteral kThroughPointer = "__hostrpc_through_pointer";

// Starts the names of libhostrpc's functions that stand in for part of a call that the source
// makes.
constexpr llvm::StringLiteral kHelperPrefix = "__hostrpc_host_";

// Marks a call that the pass has added or copied. It may never run, so what would be wrong with its
// arguments is left to the host to report.
constexpr llvm::StringLiteral kInCase = "hostrpc-in-case";
// Its value for a string function, whose call leaves errno alone and is not worth a remark.
constexpr llvm::StringLiteral kForHostPointer = "host-pointer";

// Marks the call that reports a failed assertion, which --hostrpc-forward-only does not concern.
constexpr llvm::StringLiteral kForAssertion = "hostrpc-assertion";

// Marks a function or variable that the device's own libraries are to define.
constexpr llvm::StringLiteral kProvided = "hostrpc-provided";

// Marks a call whose result the kernel moves to its own heap.
constexpr llvm::StringLiteral kMovesResult = "hostrpc-moves-result";

struct Callee {
  contracts::Signature signature;
  contracts::FunctionUse use;
  unsigned first_operand = 0;  // That of the first parameter; a result in memory precedes it.
  unsigned end_operand = 0;    // After the last argument.
  unsigned team = 0;           // A hostrpc_team, or 0 if each thread calls for itself.
  bool is_users = false;
  bool has_library_contract = false;
  bool has_users_contract = false;
  bool runs_on_device = false;

  // As messages count arguments: from 1, with `this` as 0.
  unsigned number_of(unsigned index) const { return signature.has_this ? index : index + 1; }
};

Callee describe_callee(const llvm::CallInst &call, const contracts::ContractSet &side_files);

llvm::StringRef callee_symbol(const llvm::CallInst &call);
std::string callee_name(const llvm::CallInst &call);
bool is_through_pointer(const llvm::CallInst &call);
bool is_of_helper(const llvm::CallInst &call);

// The direct calls of functions that the program does not define.
std::vector<llvm::CallInst *> calls_of_declarations(llvm::Module &program);

}  // namespace hostrpc::pass
