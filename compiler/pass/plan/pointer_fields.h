// The pointers inside a call's arguments, and what types, contracts and summaries say of each.
#pragma once

#include "compiler/pass/plan/plan.h"

namespace hostrpc::pass {

// A pointer in a struct, or a struct with pointers in another.
struct PointerField {
  contracts::Field field;  // Its offset, and those in its formulas, are in the outermost struct.
  std::optional<contracts::PointerUse> stated = {};
  // These are null if the function's code is not known.
  const contracts::PointerEffects *effects = nullptr;
  const contracts::PointerEffects *inner_effects = nullptr;  // Of the pointers that it leads to.
  contracts::Pieces pieces = {};
};

class PointerFields {
 public:
  PointerFields(const FoundCall &call, const contracts::ContractSet &side_files,
                Diagnostics &diagnostics)
      : call_(call), side_files_(side_files), diagnostics_(diagnostics) {}

  // Those of one of the signature's structs, with the same effects for all.
  std::vector<PointerField> of_struct(uint32_t index, const contracts::PointerEffects *effects);

  // Every pointer that the function may take from the argument, or from what that points to, if
  // those are few and at fixed places.
  std::optional<std::vector<PointerField>> of_argument(unsigned index);

  // Those of all the pointers inside the argument.
  const contracts::PointerEffects *inner_effects(unsigned index) const;

 private:
  std::optional<PointerField> at(uint32_t index, uint64_t offset, uint64_t start);
  std::optional<PointerField> in(const contracts::Type &type, uint64_t offset);
  std::vector<PointerField> of_footprint(const contracts::Type &type,
                                         llvm::ArrayRef<contracts::MemberFootprint> members);

  const FoundCall &call_;
  const contracts::ContractSet &side_files_;
  Diagnostics &diagnostics_;
};

}  // namespace hostrpc::pass
