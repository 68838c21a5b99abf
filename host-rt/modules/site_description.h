// What a module says of one of its call sites.
#pragma once

#include <span>

#include "host-rt/modules/named_functions.h"

namespace hostrpc::modules {

// A pointer in each element of what an argument points to.
struct SiteMember {
  wire::Member place;
  wire::Operand pointer;
  std::vector<SiteMember> members;
};

struct SiteDescription {
  wire::Operand result{};
  std::vector<wire::Operand> arguments;
  size_t num_parameters = 0;  // The rest are those of `...`.
  uint32_t flags = 0;
  std::map<size_t, std::vector<SiteMember>> members = {};  // By the argument's index.

  // From wire::kSiteOperands and wire::kSiteFlags.
  static SiteDescription unpack(std::span<const uint64_t> words, uint32_t flags);

  bool has(wire::SiteFlag flag) const { return (flags & flag) != 0; }
  Declaration declaration() const;
};

// Checks the call against the function's declaration and contract, and returns what the contract
// says, if there is one. Throws Error.
contracts::FunctionUse bind_contract(const SiteDescription &site, const NamedFunction &function);

}  // namespace hostrpc::modules
