// The contracts of a struct's pointer members.
#pragma once

#include "common/contracts/contract_set.h"

namespace hostrpc::contracts {

struct StructUse {
  // An entry for each of the struct's fields, whose counts are of Term::kMember. Nothing where no
  // contract speaks.
  std::vector<std::optional<PointerUse>> fields;
  std::optional<Mistake> mistake;  // If set, the fields mean nothing.
};

// `index` is in Signature::structs.
StructUse bind_members(const Signature &signature, uint32_t index, const ContractSet &side_files);

}  // namespace hostrpc::contracts
