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

contracts::Kind kind_at(const contracts::Signature &signature, std::optional<uint32_t> index,
                        uint64_t offset) {
  if (!index) return contracts::Kind::kUnknown;
  for (const contracts::Field &field : signature.structs[*index].fields) {
    if (offset < field.offset || field.size == 0 ||
        (field.count != contracts::Field::kFlexible &&
         (offset - field.offset) / field.size >= field.count))
      continue;
    const contracts::Kind kind =
        field.kind == contracts::Kind::kAggregate
            ? kind_at(signature, field.inner, (offset - field.offset) % field.size)
            : field.kind;
    if (kind != contracts::Kind::kUnknown) return kind;
  }
  return contracts::Kind::kUnknown;
}

}  // namespace

std::optional<Owners> match_parameters(const Function &function,
                                       const contracts::Signature &signature) {
  if (function.isVarArg() != signature.is_variadic) return std::nullopt;
  Owners owners(function.hasStructRetAttr() ? 1 : 0);
  for (const auto [index, type] : enumerate(signature.parameters)) {
    uint64_t offset = 0;
    for (uint64_t words = words_in_registers(type); words != 0;) {
      if (owners.size() == function.arg_size()) return std::nullopt;
      const Argument &argument = *function.getArg(owners.size());
      if (type.kind == contracts::Kind::kPointer &&
          (!argument.getType()->isPointerTy() || argument.hasByValAttr()))
        return std::nullopt;
      while (offset / kWordBytes < type.passing.size() &&
             type.passing[offset / kWordBytes] == contracts::passed::kNowhere)
        offset += kWordBytes;
      const bool is_address =
          argument.hasByValAttr() || type.passing == contracts::passed::kByAddress;
      owners.emplace_back(Owner{static_cast<unsigned>(index), is_address ? 0 : offset, is_address});
      const uint64_t size = function.getDataLayout().getTypeStoreSize(argument.getType());
      offset += alignTo(size, kWordBytes);
      words -= argument.hasByValAttr() ? words : std::min(words, divideCeil(size, kWordBytes));
    }
  }
  if (owners.size() != function.arg_size()) return std::nullopt;
  return owners;
}

contracts::Kind kind_of_member(const contracts::Signature &signature, unsigned parameter,
                               uint64_t offset) {
  return kind_at(signature, signature.parameters[parameter].inner, offset);
}

}  // namespace hostrpc::summary
