// What -Rpass=host-rpc says about a call.
#pragma once

#include "compiler/pass/plan/host_calls.h"

namespace hostrpc::pass {

// One line, as clang prints a remark.
std::string remark_on(const HostCall &call, const CallTable &table);

}  // namespace hostrpc::pass
