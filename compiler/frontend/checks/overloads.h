// Host functions take part in overload resolution here, so one could win a call that plain clang
// gives to a device function. This finds that device function.
#pragma once

#include "compiler/frontend/ast/device_walk.h"

namespace hostrpc::frontend {

// A device function that the call could have used instead, or null.
const clang::FunctionDecl *find_device_rival(clang::Sema &sema, const HostUse &use);

}  // namespace hostrpc::frontend
