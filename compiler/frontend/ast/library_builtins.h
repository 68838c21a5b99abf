// A call of __builtin_X, for a function X of the C library, acts as a call of X does.
#pragma once

namespace clang {
class CallExpr;
class Decl;
class FunctionDecl;
}  // namespace clang

namespace hostrpc::frontend {

// Makes a call in device code name X itself, where CodeGen would not reach it: printf, which would
// be the vendor's, and the functions that the device has under other symbols. `user` has the call.
void redirect_builtin(clang::CallExpr &call, const clang::Decl *user);
// The same for each __builtin_printf in `decl`.
void redirect_builtin_printfs(clang::Decl &decl);

// The host function that CodeGen calls for `builtin`, or null if there is none.
const clang::FunctionDecl *host_function_of(const clang::FunctionDecl &builtin);

}  // namespace hostrpc::frontend
