// On the host, the name of a device variable stands for a placeholder that holds nothing. clang
// lets host code read it, so a function that lacks its __device__ would quietly compute with zeros.
#pragma once

#include "compiler/frontend/ast/device_walk.h"
#include "compiler/frontend/ast/relaxation.h"

namespace hostrpc::frontend {

// A device variable that `function`, or a function of this file that it calls, uses. Or null.
const clang::ValueDecl *find_device_variable(clang::Sema &sema, Relaxation &relaxation,
                                             const clang::FunctionDecl &function);

}  // namespace hostrpc::frontend
