#include "compiler/summary/parameters.h"

#include <llvm/IR/DataLayout.h>

namespace hostrpc::summary {

using namespace llvm;

namespace {

constexpr uint64_t kWordBytes = 8;

// How many words of registers the x86-64 System V ABI gives a value, if it has enough.
uint64_t words_in_registers(const contracts::Type &type) {
  if (type.kind == contracts::Kind::kInteger) return divideCeil(type.size, kWordBytes);
  if (type.kind != contracts::Kind::kAggregate) return 1;
  return type.passing.size() - count(type.passing, contracts::passed::kNowhere);
}

}  // namespace

std::optional<std::vector<std::optional<unsigned>>> match_parameters(
    const Function &function, const contracts::Signature &signature) {
  if (function.isVarArg() != signature.is_variadic) return std::nullopt;
  std::vector<std::optional<unsigned>> owners(function.hasStructRetAttr() ? 1 : 0);
  for (const auto [index, type] : enumerate(signature.parameters)) {
    for (uint64_t words = words_in_registers(type); words != 0;) {
      if (owners.size() == function.arg_size()) return std::nullopt;
      const Argument &argument = *function.getArg(owners.size());
      if (type.kind == contracts::Kind::kPointer &&
          (!argument.getType()->isPointerTy() || argument.hasByValAttr()))
        return std::nullopt;
      owners.emplace_back(index);
      const uint64_t size = function.getDataLayout().getTypeStoreSize(argument.getType());
      words -= argument.hasByValAttr() ? words : std::min(words, divideCeil(size, kWordBytes));
    }
  }
  if (owners.size() != function.arg_size()) return std::nullopt;
  return owners;
}

}  // namespace hostrpc::summary
