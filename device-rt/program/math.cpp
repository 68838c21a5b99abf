// The math functions: the vendor's, with errno set as glibc sets it.
//
// The link gives __hostrpc_math_NAME_f64 and _f32 the vendor's names.
#include <errno.h>

#include "device-rt/program/exact_powers.h"
#include "device-rt/program/library.h"

using namespace hostrpc::program;

namespace {

// Whether a result of zero from operands that are not zero is an underflow.
enum Zero : bool { kIsExact = false, kUnderflows = true };

template <typename T>
T checked(T result, Zero zero, T x, T y = 1) {
  if (__builtin_isnan(result)) {
    if (!__builtin_isnan(x) && !__builtin_isnan(y)) errno = EDOM;
  } else if (__builtin_isinf(result) || (zero == kUnderflows && result == 0 && x != 0)) {
    if (__builtin_isfinite(x) && __builtin_isfinite(y)) errno = ERANGE;
  }
  return result;
}

template <typename T>
T fraction_of(T x, T *whole) {
  *whole = __builtin_elementwise_trunc(x);
  return __builtin_elementwise_copysign(__builtin_isinf(x) ? T{0} : x - *whole, x);
}

// __builtin_powi, which rounds each product as libgcc's does.
template <typename T>
T integer_power(T x, int exponent) {
  T result = 1;
  for (int rest = exponent; rest != 0; rest /= 2, x *= x) {
    if (rest % 2 != 0) result *= x;
  }
  return exponent < 0 ? 1 / result : result;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define HOSTRPC_BOTH(DEFINE, ...) \
  DEFINE(double, , _f64, __VA_ARGS__) DEFINE(float, f, _f32, __VA_ARGS__)

#define HOSTRPC_UNARY(T, f, width, name, zero)        \
  [[gnu::const]] T __hostrpc_math_##name##width(T x); \
  T __hostrpc_c_##name##f(T x) { return checked(__hostrpc_math_##name##width(x), zero, x); }

#define HOSTRPC_BINARY(T, f, width, name, zero)                     \
  [[gnu::const]] T __hostrpc_math_##name##width(T x, T y);          \
  T __hostrpc_c_##name##f(T x, T y) {                               \
    return checked(__hostrpc_math_##name##width(x, y), zero, x, y); \
  }

#define HOSTRPC_POWERS(T, f, width, base)                                                   \
  [[gnu::const]] T __hostrpc_math_exp##base##width(T x);                                    \
  [[gnu::const]] T __hostrpc_math_log##base##width(T x);                                    \
  T __hostrpc_c_exp##base##f(T x) {                                                         \
    return checked(or_vendors(exact_pow<T>(base, x), __hostrpc_math_exp##base##width(x)),   \
                   kUnderflows, x);                                                         \
  }                                                                                         \
  T __hostrpc_c_log##base##f(T x) {                                                         \
    return checked(logarithm<T>(base, x, __hostrpc_math_log##base##width(x)), kIsExact, x); \
  }

#define HOSTRPC_POW(T, f, width, ...)                                                           \
  [[gnu::const]] T __hostrpc_math_pow##width(T x, T y);                                         \
  T __hostrpc_c_pow##f(T x, T y) {                                                              \
    const T exact = exact_pow(x, y);                                                            \
    return __builtin_isnan(exact) ? checked(__hostrpc_math_pow##width(x, y), kUnderflows, x, y) \
                                  : exact;                                                      \
  }

// Every device has instructions for these, or LLVM expands them exactly.
#define HOSTRPC_EXACT_UNARY(T, f, width, name) \
  T __hostrpc_c_##name##f(T x) { return __builtin_##name##f(x); }
#define HOSTRPC_EXACT_BINARY(T, f, width, name) \
  T __hostrpc_c_##name##f(T x, T y) { return __builtin_##name##f(x, y); }
#define HOSTRPC_TO_INTEGER(T, f, width, name, rounding) \
  long __hostrpc_c_##name##f(T x) { return static_cast<long>(__builtin_##rounding##f(x)); }

#define HOSTRPC_OTHERS(T, f, width, ...)                                                   \
  [[gnu::const]] T __hostrpc_math_ldexp##width(T x, int exponent);                         \
  [[gnu::const]] T __hostrpc_math_lgamma##width(T x);                                      \
  [[gnu::const]] T __hostrpc_math_logb##width(T x);                                        \
  T __hostrpc_c_sqrt##f(T x) { return checked(__builtin_sqrt##f(x), kIsExact, x); }        \
  T __hostrpc_c_fma##f(T x, T y, T z) { return __builtin_fma##f(x, y, z); }                \
  T __hostrpc_c_fdim##f(T x, T y) { return x <= y ? 0 : checked(x - y, kIsExact, x, y); }  \
  T __hostrpc_c_modf##f(T x, T *whole) { return fraction_of(x, whole); }                   \
  T __hostrpc_c_powi##f(T x, int exponent) { return integer_power(x, exponent); }          \
  T __hostrpc_c_logb##f(T x) { return __hostrpc_math_logb##width(x); }                     \
  T __hostrpc_c_ldexp##f(T x, int exponent) {                                              \
    return checked(__hostrpc_math_ldexp##width(x, exponent), kUnderflows, x);              \
  }                                                                                        \
  T __hostrpc_c_scalbn##f(T x, int exponent) { return __hostrpc_c_ldexp##f(x, exponent); } \
  T __hostrpc_c_frexp##f(T x, int *exponent) {                                             \
    const bool is_plain = x != 0 && __builtin_isfinite(x);                                 \
    *exponent = is_plain ? static_cast<int>(__hostrpc_math_logb##width(x)) + 1 : 0;        \
    return __hostrpc_math_ldexp##width(x, -*exponent);                                     \
  }                                                                                        \
  T __hostrpc_c_lgamma##f(T x) {                                                           \
    const T below = __builtin_floor##f(x);                                                 \
    const bool is_odd = below != x && __builtin_floor##f(below / 2) != below / 2;          \
    HOSTRPC_C(signgam) = __builtin_signbit(x) && (x == 0 || (x < 0 && is_odd)) ? -1 : 1;   \
    return checked(__hostrpc_math_lgamma##width(x), kIsExact, x);                          \
  }                                                                                        \
  void __hostrpc_c_sincos##f(T x, T *sine, T *cosine) {                                    \
    *sine = __hostrpc_c_sin##f(x);                                                         \
    *cosine = __hostrpc_c_cos##f(x);                                                       \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

int HOSTRPC_C(signgam);

HOSTRPC_BOTH(HOSTRPC_UNARY, acos, kIsExact)
HOSTRPC_BOTH(HOSTRPC_UNARY, acosh, kIsExact)
HOSTRPC_BOTH(HOSTRPC_UNARY, asin, kIsExact)
HOSTRPC_BOTH(HOSTRPC_UNARY, asinh, kIsExact)
HOSTRPC_BOTH(HOSTRPC_UNARY, atan, kIsExact)
HOSTRPC_BOTH(HOSTRPC_UNARY, atanh, kIsExact)
HOSTRPC_BOTH(HOSTRPC_UNARY, cbrt, kIsExact)
HOSTRPC_BOTH(HOSTRPC_UNARY, cos, kIsExact)
HOSTRPC_BOTH(HOSTRPC_UNARY, cosh, kIsExact)
HOSTRPC_BOTH(HOSTRPC_UNARY, erf, kIsExact)
HOSTRPC_BOTH(HOSTRPC_UNARY, erfc, kUnderflows)
HOSTRPC_BOTH(HOSTRPC_UNARY, exp, kUnderflows)
HOSTRPC_BOTH(HOSTRPC_UNARY, expm1, kIsExact)
HOSTRPC_BOTH(HOSTRPC_UNARY, j0, kIsExact)
HOSTRPC_BOTH(HOSTRPC_UNARY, j1, kIsExact)
HOSTRPC_BOTH(HOSTRPC_UNARY, log, kIsExact)
HOSTRPC_BOTH(HOSTRPC_UNARY, log1p, kIsExact)
HOSTRPC_BOTH(HOSTRPC_UNARY, sin, kIsExact)
HOSTRPC_BOTH(HOSTRPC_UNARY, sinh, kIsExact)
HOSTRPC_BOTH(HOSTRPC_UNARY, tan, kIsExact)
HOSTRPC_BOTH(HOSTRPC_UNARY, tanh, kIsExact)
HOSTRPC_BOTH(HOSTRPC_UNARY, tgamma, kUnderflows)
HOSTRPC_BOTH(HOSTRPC_UNARY, y0, kIsExact)
HOSTRPC_BOTH(HOSTRPC_UNARY, y1, kIsExact)

HOSTRPC_BOTH(HOSTRPC_BINARY, atan2, kUnderflows)
HOSTRPC_BOTH(HOSTRPC_BINARY, fmod, kIsExact)
HOSTRPC_BOTH(HOSTRPC_BINARY, hypot, kIsExact)
HOSTRPC_BOTH(HOSTRPC_BINARY, nextafter, kIsExact)
HOSTRPC_BOTH(HOSTRPC_BINARY, remainder, kIsExact)

HOSTRPC_BOTH(HOSTRPC_EXACT_UNARY, ceil)
HOSTRPC_BOTH(HOSTRPC_EXACT_UNARY, fabs)
HOSTRPC_BOTH(HOSTRPC_EXACT_UNARY, floor)
HOSTRPC_BOTH(HOSTRPC_EXACT_UNARY, nearbyint)
HOSTRPC_BOTH(HOSTRPC_EXACT_UNARY, rint)
HOSTRPC_BOTH(HOSTRPC_EXACT_UNARY, round)
HOSTRPC_BOTH(HOSTRPC_EXACT_UNARY, trunc)
HOSTRPC_BOTH(HOSTRPC_EXACT_BINARY, copysign)
HOSTRPC_BOTH(HOSTRPC_EXACT_BINARY, fmax)
HOSTRPC_BOTH(HOSTRPC_EXACT_BINARY, fmin)
HOSTRPC_BOTH(HOSTRPC_TO_INTEGER, llrint, rint)
HOSTRPC_BOTH(HOSTRPC_TO_INTEGER, llround, round)
HOSTRPC_BOTH(HOSTRPC_TO_INTEGER, lrint, rint)
HOSTRPC_BOTH(HOSTRPC_TO_INTEGER, lround, round)

HOSTRPC_BOTH(HOSTRPC_POWERS, 2)
HOSTRPC_BOTH(HOSTRPC_POWERS, 10)
HOSTRPC_BOTH(HOSTRPC_POW, )
HOSTRPC_BOTH(HOSTRPC_OTHERS, )
}
