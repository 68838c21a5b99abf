// What is special about the calls of <hostrpc/collective.h>.
#pragma once

#include "compiler/pass/ir/diagnostics.h"
#include "compiler/pass/plan/callee.h"

namespace hostrpc::pass {

// In the front end, before anything is inlined: moves each mark onto the host call after it.
void record_team_calls(llvm::Module &module);

// Every thread would run such a function. A mark that is left had no host call after it.
void refuse_device_functions_for_teams(llvm::Module &program, Diagnostics &diagnostics);

// Empty unless the function cannot be called for a team.
std::string team_refusal(const Callee &callee);

}  // namespace hostrpc::pass
