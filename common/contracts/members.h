// The contracts of a struct's pointer members.
#pragma once

#include "common/contracts/contract_set.h"

namespace hostrpc::contracts {

struct StructUse {
  // An entry for each of the struct's fields, whose counts are of Term::kMember. Nothing where no
  // contract speaks.
  std::vector<std::optional<PointerUse>> fields;
  std::optional<Mistake> mistake;  // If set, the fields mean nothing.
  // If the mistake is in a Field::contract, and so has no place: that field's name.
  std::string wrong_field = {};
};

// For a member that is an unnamed union of pointers, the pointer that it holds. Otherwise `field`.
Field as_pointer(const Signature &signature, const Field &field);

// `index` is in Signature::structs. The first of these that says anything of the struct says all:
// its fields' own contracts, the side files, and the C library's entry.
StructUse bind_members(const Signature &signature, uint32_t index, const ContractSet &side_files);

// Gives the fields of each struct that has no contract those of the side files, so that an object
// can store them. Returns the structs' names with their mistakes.
std::vector<std::pair<std::string, Mistake>> add_member_contracts(Signature &signature,
                                                                  const ContractSet &side_files);

// The mistakes that show without the struct's types.
std::optional<Mistake> check(const StructEntry &entry);

}  // namespace hostrpc::contracts
