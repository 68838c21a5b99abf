// Makes the copy that a call's `host` or `host_string` contract asks for.
#pragma once

#include <hostrpc/image.h>

#include "host-rt/memory/host_results.h"

namespace hostrpc {

// The site's, with their holders first.
const ResultMembers &result_members(HostResults &results, const Image &image, const CallSite &site);

// Returns what the kernel gets for `result`. `size` is that of a `host` result.
uint64_t copy_result(HostResults &results, const Image &image, const CallSite &site,
                     uint64_t result, uint64_t size);

}  // namespace hostrpc
