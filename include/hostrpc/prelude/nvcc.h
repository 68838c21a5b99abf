// The part of the prelude that only hostrpc-nvcc asks for, as it could break a program that was
// written for clang, or change its results.
#pragma once
#pragma GCC system_header

// Given on the command line, this would bring <functional> into the middle of clang's prelude.
#ifdef HOSTRPC_EXTENDED_LAMBDA
#define __CUDACC_EXTENDED_LAMBDA__ 1
#endif

#if !defined(__CUDA_ARCH_SPECIFIC__) &&                                            \
    (defined(__CUDA_ARCH_FEAT_SM90_ALL) || defined(__CUDA_ARCH_FEAT_SM100_ALL) ||  \
     defined(__CUDA_ARCH_FEAT_SM103_ALL) || defined(__CUDA_ARCH_FEAT_SM110_ALL) || \
     defined(__CUDA_ARCH_FEAT_SM120_ALL) || defined(__CUDA_ARCH_FEAT_SM121_ALL))
#define __CUDA_ARCH_SPECIFIC__ __CUDA_ARCH__
#define __CUDA_ARCH_FAMILY_SPECIFIC__ __CUDA_ARCH__
#endif

// Names that clang's prelude takes, and a program may want. The driver has renamed the functions.
#undef powi
#undef powif
#undef LARGE_SIZE
#undef MEXP
#undef THREAD_NUM

// Starts compiler/frontend/nvcc/preprocessor.cpp.
#pragma hostrpc_nvcc

// With <math.h>, the host's sqrt(float) is in single precision, and its abs(double) is no integer.
#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#ifdef __CUDACC_EXTENDED_LAMBDA__
#include <functional>
#endif

// clang's overloads for a whole exponent multiply, and in the base's precision. A condition that
// always holds makes an overload that wins.
__device__ static inline __attribute__((enable_if(true, ""))) double pow(float __x, int __y) {
  return __nv_pow(__x, __y);
}
__device__ static inline __attribute__((enable_if(true, ""))) double pow(double __x, int __y) {
  return __nv_pow(__x, __y);
}
// clang's counts in 32 bits.
__device__ static inline __attribute__((enable_if(true, ""))) clock_t clock() { return clock64(); }
namespace std {
using ::clock;
using ::pow;
}  // namespace std

// clang takes the toolkit's __vimax3_s32 and its like for the device alone. Older toolkits have
// functions in this file that the host cannot have.
#if CUDA_VERSION >= 13000
#pragma push_macro("__CUDA_ARCH__")
#pragma push_macro("__device__")
#pragma push_macro("__CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__")
#undef __CUDA_ARCH__
#undef __device__
#undef __DEVICE_FUNCTIONS_HPP__
#undef __CUDA_AND_AT_LEAST_SM_70__
#undef __CUDA_AND_AT_LEAST_SM_75__
#undef __CUDA_AND_AT_LEAST_SM_90__
#define __device__
#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#include <crt/device_functions.hpp>
#pragma pop_macro("__CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__")
#pragma pop_macro("__device__")
#pragma pop_macro("__CUDA_ARCH__")
#endif

// compiler/frontend/nvcc/lambda_traits.cpp makes an instance final if the trait holds.
template <class>
struct __hostrpc_device_lambda {};
template <class>
struct __hostrpc_typed_device_lambda {};
template <class>
struct __hostrpc_host_device_lambda {};
#define __nv_is_extended_device_lambda_closure_type(...) \
  __is_final(::__hostrpc_device_lambda<__VA_ARGS__>)
#define __nv_is_extended_device_lambda_with_preserved_return_type(...) \
  __is_final(::__hostrpc_typed_device_lambda<__VA_ARGS__>)
#define __nv_is_extended_host_device_lambda_closure_type(...) \
  __is_final(::__hostrpc_host_device_lambda<__VA_ARGS__>)
