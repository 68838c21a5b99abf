// Refuses, with its source line, each use of the host that cannot be carried.
#pragma once

#include "compiler/common/policy.h"
#include "compiler/frontend/ast/device_walk.h"
#include "compiler/frontend/ast/relaxation.h"

namespace hostrpc::frontend {

void check_host_uses(clang::Sema &sema, const DeviceCode &code, Relaxation &relaxation,
                     const ForwardList &forward_only);

}  // namespace hostrpc::frontend
