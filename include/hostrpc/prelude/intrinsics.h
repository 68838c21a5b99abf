// The intrinsics and attributes that the toolkit declares and clang's headers lack. Most are
// templates, which cost little until they are used, and give way to a program's own functions.
#pragma once
#pragma GCC system_header

// clang's is empty, which `#if __CUDACC__` cannot read.
#undef __CUDACC__
#define __CUDACC__ 1

// cooperative_groups.h hides clusters from any compiler but nvcc, unless it is told this.
#define _CG_CLUSTER_INTRINSICS_AVAILABLE

// compiler/frontend/nvcc/kernel_limits.cpp reads the annotation.
#undef __maxnreg__
#ifdef __CUDA_ARCH__
#define __maxnreg__(count) __attribute__((annotate("maxnreg", count)))
#else
#define __maxnreg__(count)
#endif

// clang would ignore this attribute, which changes what a launch's dimensions mean.
#undef __block_size__
#define __block_size__(...) \
  _Pragma("GCC error \"__block_size__ is not supported; use __cluster_dims__\"")

// Declared by clang or the toolkit, and defined by neither.
#ifdef HOSTRPC_CPU_DEVICE
__device__ inline double nan(const char *) { return __builtin_nan(""); }
__device__ inline float nanf(const char *) { return __builtin_nanf(""); }
__device__ static inline float __tanhf(float __x) { return __nv_tanhf(__x); }
#else
__device__ inline double nan(const char *__tag) { return __nv_nan((const signed char *)__tag); }
__device__ inline float nanf(const char *__tag) { return __nv_nanf((const signed char *)__tag); }
extern "C" __device__ float __nv_fast_tanhf(float);
__device__ static inline float __tanhf(float __x) { return __nv_fast_tanhf(__x); }
#endif
__device__ static inline int __signbit(double __x) { return __nv_signbitd(__x); }
extern "C" {
__device__ inline unsigned short __nv_bswap16_impl(unsigned short __x) {
  return __builtin_bswap16(__x);
}
__device__ inline unsigned __nv_bswap32_impl(unsigned __x) { return __builtin_bswap32(__x); }
__device__ inline unsigned long long __nv_bswap64_impl(unsigned long long __x) {
  return __builtin_bswap64(__x);
}
__device__ inline unsigned __nv_isGridConstant_impl(const void *__pointer) {
  unsigned __is;
  asm("{ .reg .pred p; isspacep.param p, %1; selp.u32 %0, 1, 0, p; }"
      : "=r"(__is)
      : "l"(__pointer));
  return __is;
}
}

// Loads and stores with a cache hint, of the scalars and vectors that one instruction moves.
template <class __T,
          bool = __is_trivially_copyable(__T) && sizeof(__T) == alignof(__T) && sizeof(__T) <= 16>
struct __hostrpc_word {};
template <class __T>
struct __hostrpc_word<__T, true> {
  using __type = __T;
};

// The registers of such a word. PTX has none of 8 bits.
union __hostrpc_registers {
  unsigned short __h;
  unsigned __r;
  unsigned long long __l[2];
};

#define HOSTRPC_LOAD(hint)                                                                         \
  template <class __T, class... __None>                                                            \
  __device__ __forceinline__ typename __hostrpc_word<__T>::__type __ld##hint(const __T *__from,    \
                                                                             __None...) {          \
    __hostrpc_registers __in;                                                                      \
    if (sizeof(__T) == 1) {                                                                        \
      asm volatile("ld.global." #hint ".u8 %0, [%1];" : "=r"(__in.__r) : "l"(__from) : "memory");  \
    } else if (sizeof(__T) == 2) {                                                                 \
      asm volatile("ld.global." #hint ".u16 %0, [%1];" : "=h"(__in.__h) : "l"(__from) : "memory"); \
    } else if (sizeof(__T) == 4) {                                                                 \
      asm volatile("ld.global." #hint ".u32 %0, [%1];" : "=r"(__in.__r) : "l"(__from) : "memory"); \
    } else if (sizeof(__T) == 8) {                                                                 \
      asm volatile("ld.global." #hint ".u64 %0, [%1];"                                             \
                   : "=l"(__in.__l[0])                                                             \
                   : "l"(__from)                                                                   \
                   : "memory");                                                                    \
    } else {                                                                                       \
      asm volatile("ld.global." #hint ".v2.u64 {%0,%1}, [%2];"                                     \
                   : "=l"(__in.__l[0]), "=l"(__in.__l[1])                                          \
                   : "l"(__from)                                                                   \
                   : "memory");                                                                    \
    }                                                                                              \
    __T __value;                                                                                   \
    __builtin_memcpy(&__value, &__in, sizeof(__T));                                                \
    return __value;                                                                                \
  }
#define HOSTRPC_STORE(hint)                                                                     \
  template <class __T, class... __None>                                                         \
  __device__ __forceinline__ void __st##hint(                                                   \
      __T *__to, typename __hostrpc_word<__T>::__type __value, __None...) {                     \
    __hostrpc_registers __out = {};                                                             \
    __builtin_memcpy(&__out, &__value, sizeof(__T));                                            \
    if (sizeof(__T) == 1) {                                                                     \
      asm("st.global." #hint ".u8 [%0], %1;" ::"l"(__to), "r"(unsigned{__out.__h}) : "memory"); \
    } else if (sizeof(__T) == 2) {                                                              \
      asm("st.global." #hint ".u16 [%0], %1;" ::"l"(__to), "h"(__out.__h) : "memory");          \
    } else if (sizeof(__T) == 4) {                                                              \
      asm("st.global." #hint ".u32 [%0], %1;" ::"l"(__to), "r"(__out.__r) : "memory");          \
    } else if (sizeof(__T) == 8) {                                                              \
      asm("st.global." #hint ".u64 [%0], %1;" ::"l"(__to), "l"(__out.__l[0]) : "memory");       \
    } else {                                                                                    \
      asm("st.global." #hint ".v2.u64 [%0], {%1,%2};" ::"l"(__to), "l"(__out.__l[0]),           \
          "l"(__out.__l[1])                                                                     \
          : "memory");                                                                          \
    }                                                                                           \
  }
HOSTRPC_LOAD(ca)
HOSTRPC_LOAD(cg)
HOSTRPC_LOAD(cs)
HOSTRPC_LOAD(cv)
HOSTRPC_LOAD(lu)
HOSTRPC_STORE(cg)
HOSTRPC_STORE(cs)
HOSTRPC_STORE(wb)
HOSTRPC_STORE(wt)
#undef HOSTRPC_LOAD
#undef HOSTRPC_STORE

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
// clang has only the unsigned one, whose result would compare wrongly.
template <class __T, class = char[__is_same(decltype(+__T()), int) ? 1 : -1]>
__device__ int __reduce_add_sync(unsigned __lanes, __T __value) {
  return __reduce_add_sync(__lanes, static_cast<unsigned>(__value));
}
#endif

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
#define HOSTRPC_WIDE_ATOMICS(suffix, scope)                                                    \
  template <class __T, class = char[sizeof(__T) == 16 ? 1 : -1]>                               \
  __device__ typename __hostrpc_word<__T>::__type atomicCAS##suffix(__T *__at, __T __expected, \
                                                                    __T __value) {             \
    unsigned long long __old[2], __new[2];                                                     \
    __builtin_memcpy(__old, &__expected, 16);                                                  \
    __builtin_memcpy(__new, &__value, 16);                                                     \
    asm volatile("{ .reg .b128 a, b; mov.b128 a, {%0,%1}; mov.b128 b, {%2,%3}; atom" scope     \
                 ".cas.b128 a, [%4], a, b; mov.b128 {%0,%1}, a; }"                             \
                 : "+l"(__old[0]), "+l"(__old[1])                                              \
                 : "l"(__new[0]), "l"(__new[1]), "l"(__at)                                     \
                 : "memory");                                                                  \
    return __builtin_bit_cast(__T, __old);                                                     \
  }                                                                                            \
  template <class __T, class = char[sizeof(__T) == 16 ? 1 : -1]>                               \
  __device__ typename __hostrpc_word<__T>::__type atomicExch##suffix(__T *__at, __T __value) { \
    unsigned long long __bits[2];                                                              \
    __builtin_memcpy(__bits, &__value, 16);                                                    \
    asm volatile("{ .reg .b128 a; mov.b128 a, {%0,%1}; atom" scope                             \
                 ".exch.b128 a, [%2], a; mov.b128 {%0,%1}, a; }"                               \
                 : "+l"(__bits[0]), "+l"(__bits[1])                                            \
                 : "l"(__at)                                                                   \
                 : "memory");                                                                  \
    return __builtin_bit_cast(__T, __bits);                                                    \
  }
HOSTRPC_WIDE_ATOMICS(, "")
HOSTRPC_WIDE_ATOMICS(_block, ".cta")
HOSTRPC_WIDE_ATOMICS(_system, ".sys")
#undef HOSTRPC_WIDE_ATOMICS
#endif

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 1000
#define HOSTRPC_PAIRS(mode)                                                          \
  template <int = 0>                                                                 \
  __device__ float2 __fadd2_##mode(float2 __a, float2 __b) {                         \
    return {__fadd_##mode(__a.x, __b.x), __fadd_##mode(__a.y, __b.y)};               \
  }                                                                                  \
  template <int = 0>                                                                 \
  __device__ float2 __fmul2_##mode(float2 __a, float2 __b) {                         \
    return {__fmul_##mode(__a.x, __b.x), __fmul_##mode(__a.y, __b.y)};               \
  }                                                                                  \
  template <int = 0>                                                                 \
  __device__ float2 __ffma2_##mode(float2 __a, float2 __b, float2 __c) {             \
    return {__fmaf_##mode(__a.x, __b.x, __c.x), __fmaf_##mode(__a.y, __b.y, __c.y)}; \
  }
HOSTRPC_PAIRS(rd)
HOSTRPC_PAIRS(rn)
HOSTRPC_PAIRS(ru)
HOSTRPC_PAIRS(rz)
#undef HOSTRPC_PAIRS
#endif
