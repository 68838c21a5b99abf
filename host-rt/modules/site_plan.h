// Makes, from a module's description of a call site, the tables that the pass makes for an image.
#pragma once

#include <hostrpc/image.h>

#include "host-rt/modules/site_description.h"

namespace hostrpc::modules {

struct SitePlan {
  std::vector<CallArgument> arguments;
  std::vector<Member> members;
  CallShape shape;
  std::vector<Term> terms;
  std::vector<uint64_t> count_functions;         // One for each Term::kCall, in order.
  std::optional<uint32_t> format_without_errno;  // The argument in which %m would be wrong.
};

// `function` is null for a host wrapper. The formulas count their terms from `first_term`. Throws
// Error, with the reason, if the call cannot be made correctly.
SitePlan plan_site(const SiteDescription &site, const NamedFunction *function, uint32_t first_term);

}  // namespace hostrpc::modules
