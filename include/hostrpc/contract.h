/* Says what a host function does with its pointers; see docs/contracts.md.
 *
 *   long sum(HOSTRPC(in(count)) const int *values, int count);
 *   HOSTRPC(host_string) const char *name_of(int code);
 *   struct Samples { HOSTRPC(in(count)) float *data; int count; };
 *
 * On a parameter or a member it describes that pointer, and on a function its result. Any other
 * compiler sees nothing. */
#pragma once

#if defined(__clang__) && \
    ((defined(__CUDA__) || defined(HOSTRPC_OPENMP_OFFLOAD)) || defined(__HIP__))
#define HOSTRPC(...) __attribute__((annotate("hostrpc " #__VA_ARGS__)))
#else
#define HOSTRPC(...)
#endif
