// Refuses, with its source line, each use of the host that cannot be carried.
#pragma once

#include <set>

#include <clang/Basic/Diagnostic.h>

#include "compiler/common/policy.h"
#include "compiler/frontend/ast/device_walk.h"
#include "compiler/frontend/ast/relaxation.h"

namespace hostrpc::frontend {

void check_host_uses(clang::Sema &sema, const DeviceCode &code, Relaxation &relaxation,
                     const ForwardList &forward_only);

// Whether the operator cannot have taken the place of a built-in one.
bool is_plain_operator(const clang::FunctionDecl &function, const clang::CallExpr *call);
// Whether the call could be carried as it is written.
bool has_forwardable_form(const clang::FunctionDecl &function, const clang::CallExpr &call);
// Whether --hostrpc-forward-only concerns a function that a generated one calls.
bool must_be_listed(const clang::FunctionDecl &function, Relaxation &relaxation);

// Shows a message in clang's own form, and returns whether it did. A plugin's warnings do not
// follow -w and -Werror by themselves.
inline bool report(clang::DiagnosticsEngine &diagnostics, clang::DiagnosticsEngine::Level level,
                   clang::SourceLocation location, const std::string &text) {
  if (level == clang::DiagnosticsEngine::Warning) {
    if (diagnostics.getIgnoreAllWarnings()) return false;
    if (diagnostics.getWarningsAsErrors()) level = clang::DiagnosticsEngine::Error;
  }
  diagnostics.Report(location, diagnostics.getCustomDiagID(level, "%0")) << text;
  return true;
}

// managed_checks.cpp. Returns the symbols of the __managed__ variables that the file does not
// define, as clang does not mark all of those in the IR.
std::set<std::string> check_managed_variables(clang::Sema &sema);
bool has_managed_mark(const clang::ValueDecl &variable);

// overloads.cpp. Returns a device function that the call could have used instead, or null.
const clang::FunctionDecl *find_device_rival(clang::Sema &sema, const HostUse &use);

// shadow_use.cpp. Returns a device variable that `function`, or a function of this file that it
// calls, uses; or null.
const clang::ValueDecl *find_device_variable(clang::Sema &sema, Relaxation &relaxation,
                                             const clang::FunctionDecl &function);

// unevaluated.cpp. Returns every written call of a host function in `function`, evaluated or not,
// and in the aliases and constants that it names.
std::vector<HostUse> find_written_host_calls(clang::Sema &sema, Relaxation &relaxation,
                                             const clang::FunctionDecl &function);

}  // namespace hostrpc::frontend
