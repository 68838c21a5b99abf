// The plugin's messages, in clang's own form.
#pragma once

#include <clang/Basic/Diagnostic.h>

namespace hostrpc::frontend {

// Returns whether the message was shown. A plugin's warnings do not follow -w and -Werror by
// themselves.
inline bool report(clang::DiagnosticsEngine &diagnostics, clang::DiagnosticsEngine::Level level,
                   clang::SourceLocation location, const std::string &text) {
  if (level == clang::DiagnosticsEngine::Warning) {
    if (diagnostics.getIgnoreAllWarnings()) return false;
    if (diagnostics.getWarningsAsErrors()) level = clang::DiagnosticsEngine::Error;
  }
  diagnostics.Report(location, diagnostics.getCustomDiagID(level, "%0")) << text;
  return true;
}

}  // namespace hostrpc::frontend
