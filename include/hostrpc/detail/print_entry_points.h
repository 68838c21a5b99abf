// The functions of libhostrpc that hostrpc::print calls, from host code and through the pass.
//
// Each has a contract in libc.contracts, which the pass trusts like printf's only if a system
// header declares the function. They bear print's own name, which messages and statistics then
// show.
#pragma once
#pragma GCC system_header

#include <hostrpc/detail/print_layout.h>
#include <stdio.h>

#pragma GCC visibility push(default)
namespace hostrpc {

void print(formatting::Line line, const char *file, FILE *stream, const char *format,
           const char *types, ...) noexcept __asm__("hostrpc_print_words");

// A contract can count the bytes only of a named parameter.
void print(formatting::Line line, const char *file, FILE *stream, const char *format, const char *a,
           size_t a_size, const char *b, size_t b_size, const char *c, size_t c_size, const char *d,
           size_t d_size, const char *types, ...) noexcept __asm__("hostrpc_print_views");

// The host follows the list's pointers, so this call always waits.
void print(formatting::Line line, const char *file, FILE *stream, const char *format,
           const iovec *views, size_t count, const char *types, ...) noexcept
    __asm__("hostrpc_print_list");

}  // namespace hostrpc
#pragma GCC visibility pop
