// The functions that nvcc gives both sides, and clang only the device.
//
// Each is a template, so the device's function wins in device code, and a program may define its
// own. The parameter is no type, so that `max<long>(a, b)` stays std::max.
#pragma once
#pragma GCC system_header

#ifdef HOSTRPC_NVCC
template <class __T>
using __hostrpc_operand = __T;
#else
// A program that was written for clang may have other candidates, such as std::max. Any of them is
// a better match than this conversion.
template <class __T>
struct __hostrpc_operand {
  template <class __U, class = char[__is_same(decltype(+__U()), __T) ? 1 : -1]>
  constexpr __hostrpc_operand(const __U &__from) : __value(__from) {}
  constexpr operator __T() const { return __value; }
  __T __value;
};
#endif

// As fmin and fmax do, these take a NaN for a missing value.
template <class __T>
__host__ constexpr __T __hostrpc_min(__T __a, __T __b) {
  return __b < __a || __a != __a ? __b : __a;
}
template <class __T>
__host__ constexpr __T __hostrpc_max(__T __a, __T __b) {
  return __a < __b || __a != __a ? __b : __a;
}

#define HOSTRPC_EXTREME(name, which, Result, A, B)                                     \
  template <int = 0>                                                                   \
  __host__ constexpr Result name(__hostrpc_operand<A> __a, __hostrpc_operand<B> __b) { \
    return __hostrpc_##which<Result>(__a, __b);                                        \
  }
#define HOSTRPC_EXTREMES(which, Narrow, Wide)           \
  HOSTRPC_EXTREME(which, which, Narrow, Narrow, Narrow) \
  HOSTRPC_EXTREME(which, which, Wide, Narrow, Wide)     \
  HOSTRPC_EXTREME(which, which, Wide, Wide, Narrow)     \
  HOSTRPC_EXTREME(which, which, Wide, Wide, Wide)
#define HOSTRPC_NAMED_EXTREME(name, which, T) \
  template <int = 0>                          \
  __host__ constexpr T name(T __a, T __b) {   \
    return __hostrpc_##which(__a, __b);       \
  }
#define HOSTRPC_ALL_EXTREMES(which)                      \
  HOSTRPC_EXTREMES(which, int, unsigned)                 \
  HOSTRPC_EXTREMES(which, long, unsigned long)           \
  HOSTRPC_EXTREMES(which, long long, unsigned long long) \
  HOSTRPC_EXTREMES(which, float, double)                 \
  HOSTRPC_NAMED_EXTREME(u##which, which, unsigned)       \
  HOSTRPC_NAMED_EXTREME(ll##which, which, long long)     \
  HOSTRPC_NAMED_EXTREME(ull##which, which, unsigned long long)
HOSTRPC_ALL_EXTREMES(min)
HOSTRPC_ALL_EXTREMES(max)
#undef HOSTRPC_ALL_EXTREMES
#undef HOSTRPC_NAMED_EXTREME
#undef HOSTRPC_EXTREMES
#undef HOSTRPC_EXTREME

#define HOSTRPC_FOR_FLOAT(name)                       \
  template <int = 0>                                  \
  __host__ float name(__hostrpc_operand<float> __x) { \
    return name##f(static_cast<float>(__x));          \
  }
#define HOSTRPC_BESSEL_FOR_FLOAT(name)                             \
  template <int = 0>                                               \
  __host__ float name(int __order, __hostrpc_operand<float> __x) { \
    return name##f(__order, static_cast<float>(__x));              \
  }
HOSTRPC_FOR_FLOAT(erfinv)
HOSTRPC_FOR_FLOAT(exp10)
HOSTRPC_FOR_FLOAT(j0)
HOSTRPC_FOR_FLOAT(j1)
HOSTRPC_FOR_FLOAT(y0)
HOSTRPC_FOR_FLOAT(y1)
HOSTRPC_BESSEL_FOR_FLOAT(jn)
HOSTRPC_BESSEL_FOR_FLOAT(yn)
#undef HOSTRPC_BESSEL_FOR_FLOAT
#undef HOSTRPC_FOR_FLOAT

template <int = 0>
__host__ void sincos(float __x, float *__sine, float *__cosine) {
  sincosf(__x, __sine, __cosine);
}

template <int = 0>
__host__ unsigned short __nv_bswap16(unsigned short __x) {
  return __builtin_bswap16(__x);
}
template <int = 0>
__host__ unsigned __nv_bswap32(unsigned __x) {
  return __builtin_bswap32(__x);
}
template <int = 0>
__host__ unsigned long long __nv_bswap64(unsigned long long __x) {
  return __builtin_bswap64(__x);
}
