// A quick search, before a call, for a device address that the function gets as it is.
#pragma once

#include "host-rt/copy/faults.h"

namespace hostrpc {

bool has_unfollowed_pointer(const Serving &call);

}  // namespace hostrpc
