// The summaries of a link's host functions, each made when it is first asked for.
#pragma once

#include <llvm/IR/LLVMContext.h>

#include "common/contracts/contract_set.h"
#include "compiler/summary/closure.h"
#include "compiler/summary/summary.h"

namespace hostrpc::summary {

class Summaries {
 public:
  Summaries(HostLink link, const contracts::ContractSet &side_files)
      : link_(std::move(link)), side_files_(side_files) {}

  const Summary &of(llvm::StringRef symbol, const contracts::Signature &signature);

  // Whether `other` may write to the buffer of `builder`, whose summary has `reuses_result`.
  bool changes_result(llvm::StringRef other, llvm::StringRef builder);

  // Whether the program, rather than the C library, defines the symbol.
  bool is_programs(llvm::StringRef symbol) { return symbols().is_programs(symbol); }

  // A line for each function that has been asked for.
  void print(llvm::raw_ostream &out) const;

 private:
  struct Entry {
    contracts::Signature signature;
    Summary summary;
  };

  HostSymbols &symbols();
  llvm::Function *code_of(llvm::StringRef symbol);

  HostLink link_;
  const contracts::ContractSet &side_files_;
  llvm::LLVMContext context_;
  std::optional<HostSymbols> symbols_;
  std::optional<Closure> closure_;
  std::multimap<std::string, Entry, std::less<>> known_;
};

}  // namespace hostrpc::summary
