// Which of a host function's IR arguments stand for which of its source parameters.
#pragma once

#include <llvm/IR/Function.h>

#include "common/contracts/signature.h"

namespace hostrpc::summary {

struct Owner {
  unsigned parameter;
  uint64_t offset;  // Of the argument's bytes in the parameter's.
  bool is_address;  // The argument points to the bytes of a struct by value.
};

// An entry for each argument; the result's memory has no owner.
using Owners = std::vector<std::optional<Owner>>;

// Nothing if the function does not have the signature.
std::optional<Owners> match_parameters(const llvm::Function &function,
                                       const contracts::Signature &signature);

// What the struct that the parameter is, or points to, is declared with there, if the signature
// tells.
contracts::Kind kind_of_member(const contracts::Signature &signature, unsigned parameter,
                               uint64_t offset);

}  // namespace hostrpc::summary
