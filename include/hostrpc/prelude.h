/* The drivers include this in each CUDA and HIP file, after clang's own prelude and ahead of the
 * user's code. It adds what nvcc gives a file unasked. C files on the same command line get it too.
 */
#pragma once
#pragma GCC system_header

#include <hostrpc/managed_keyword.h>

/* Not for HIP, and not with -nocudainc. */
#if defined(__CUDA__) && defined(__CLANG_CUDA_RUNTIME_WRAPPER_H__)
#if __cplusplus >= 201103L
#include <hostrpc/prelude/heap.h>
#include <hostrpc/prelude/host_math.h>
#include <hostrpc/prelude/intrinsics.h>
#endif
#ifdef HOSTRPC_NVCC
#include <hostrpc/prelude/nvcc.h>
#endif
#endif
