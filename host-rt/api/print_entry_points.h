// The functions of include/hostrpc/detail/print_entry_points.h, under their symbols. That header
// cannot be used here, where hostrpc::print is a namespace.
#pragma once

#include <sys/uio.h>

#include <cstdint>
#include <cstdio>

#pragma GCC visibility push(default)
extern "C" {
void hostrpc_print_words(uint32_t line, const char *file, FILE *stream, const char *format,
                         const char *types, ...);
void hostrpc_print_views(uint32_t line, const char *file, FILE *stream, const char *format,
                         const char *a, size_t a_size, const char *b, size_t b_size, const char *c,
                         size_t c_size, const char *d, size_t d_size, const char *types, ...);
void hostrpc_print_list(uint32_t line, const char *file, FILE *stream, const char *format,
                        const iovec *views, size_t count, const char *types, ...);
}
#pragma GCC visibility pop
