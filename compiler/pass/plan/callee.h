// What is known of the host function that a call names: its source types, its contract and its
// summary.
#pragma once

#include <llvm/IR/Instructions.h>

#include "common/contracts/contract_set.h"
#include "compiler/pass/ir/names.h"

namespace hostrpc::summary {
class Summaries;
}

namespace hostrpc::pass {

struct Callee {
  contracts::Signature signature;
  contracts::FunctionUse use;
  unsigned first_operand = 0;  // The first parameter's operand; a result in memory precedes it.
  unsigned end_operand = 0;    // After the last argument.
  unsigned team = 0;           // A hostrpc_team, or 0 if each thread calls for itself.
  bool is_users = false;
  bool has_library_contract = false;
  bool has_users_contract = false;
  bool runs_on_device = false;
  bool is_plain_output = false;  // A statement that only prints to a C++ stream.
  // False only if the function's summary proves it.
  bool may_read_errno = true;
  bool may_write_errno = true;

  // Messages count arguments from 1, with `this` as 0.
  unsigned number_of(unsigned index) const { return signature.has_this ? index : index + 1; }
};

// Describes each callee once, however many calls it has and however many steps ask.
class Callees {
 public:
  explicit Callees(const contracts::ContractSet &side_files,
                   summary::Summaries *summaries = nullptr)
      : side_files_(side_files), summaries_(summaries) {}

  // The result lives as long as this object.
  const Callee &of(const llvm::CallInst &call);

 private:
  // All that a description depends on: the symbol, the number of arguments, whether the result is
  // in memory, and the call's type and records, which LLVM keeps unique.
  using Key = std::tuple<std::string, unsigned, bool, std::vector<const void *>>;

  const contracts::ContractSet &side_files_;
  summary::Summaries *summaries_;
  std::map<Key, Callee> known_;
};

llvm::StringRef callee_symbol(const llvm::CallInst &call);
std::string callee_name(const llvm::CallInst &call);
bool is_through_pointer(const llvm::CallInst &call);
bool is_of_helper(const llvm::CallInst &call);
// Whether the call stands for a `throw`, of the source or of the C++ library.
bool is_thrower(const llvm::CallInst &call);

// The direct calls of functions that the program does not define.
std::vector<llvm::CallInst *> calls_of_declarations(llvm::Module &program);

}  // namespace hostrpc::pass
