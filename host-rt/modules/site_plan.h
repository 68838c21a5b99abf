// Makes, from a module's description of a call site, the tables that the pass makes for an image.
#pragma once

#include <hostrpc/image.h>

#include "host-rt/modules/named_functions.h"

namespace hostrpc::modules {

struct SiteDescription {
  wire::Operand result{};
  std::vector<wire::Operand> arguments;
  size_t num_parameters = 0;  // The rest are those of `...`.
  uint32_t flags = 0;

  bool has(wire::SiteFlag flag) const { return (flags & flag) != 0; }
  Declaration declaration() const;
};

struct SitePlan {
  std::vector<CallArgument> arguments;
  CallShape shape;
  std::vector<Term> terms;
  std::optional<uint32_t> format_without_errno;  // The argument in which %m would be wrong.
};

// `function` is null for a host wrapper. The formulas count their terms from `first_term`. Throws
// Error, with the reason, if the call cannot be made correctly.
SitePlan plan_site(const SiteDescription &site, const NamedFunction *function, uint32_t first_term);

}  // namespace hostrpc::modules
