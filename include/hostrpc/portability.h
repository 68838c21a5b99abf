/* What lets one header serve C and C++ compilers, nvcc and NVRTC. */
#pragma once

#ifdef __CUDACC_RTC__
/* NVRTC has no standard headers, and a program may well define these names itself. */
namespace hostrpc {
using int32_t = int;
using int64_t = long long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long long;
}  // namespace hostrpc
#else
#include <stddef.h>
#include <stdint.h>
#endif

#if defined(__CUDACC__) && defined(__clang__) && !defined(__NVCC__)
/* The pass links functions of the same names into the program, which use its own binding. */
#define HOSTRPC_DEVICE __device__ __attribute__((internal_linkage))
#define HOSTRPC_ANYWHERE __host__ __device__
#elif defined(__CUDACC__)
#define HOSTRPC_DEVICE __device__
#define HOSTRPC_ANYWHERE __host__ __device__
#elif defined(__HIP__)
#define HOSTRPC_DEVICE
#define HOSTRPC_ANYWHERE __attribute__((host, device))
#else
#define HOSTRPC_DEVICE
#define HOSTRPC_ANYWHERE
#endif

/* Device functions that are always, and never, inlined. */
#define HOSTRPC_INLINED __attribute__((always_inline)) HOSTRPC_DEVICE
#if defined(__CUDA_ARCH__) && defined(__CUDACC_RDC__) && __CUDACC_VER_MAJOR__ >= 13
/* Compiled apart from any kernel, they would take more registers than 1024 threads can have. */
#define HOSTRPC_CALLED __attribute__((noinline, local_maxnreg(56))) HOSTRPC_DEVICE
#else
#define HOSTRPC_CALLED __attribute__((noinline)) HOSTRPC_DEVICE
#endif

/* A rare wait, which each of the pass's wrappers would otherwise have a copy of. Without the pass
 * there are few copies, and a callee's registers would come on top of all that is live. */
#ifdef __CUDACC__
#define HOSTRPC_RARE HOSTRPC_INLINED
#else
#define HOSTRPC_RARE HOSTRPC_CALLED
#endif
