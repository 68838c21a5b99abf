// Packs the memory that the device can read into the table that its string functions search.
#pragma once

#include <hostrpc/wire.h>

#include <vector>

#include "host-rt/base/address_space.h"

namespace hostrpc {

// Sorted. If there are more than the table holds, the smallest are left to the host.
std::vector<wire::PageRun> page_runs(std::vector<Range> ranges);

}  // namespace hostrpc
