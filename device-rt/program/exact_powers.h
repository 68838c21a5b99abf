// A vendor's function may miss a result that has no rounding error, and (int)pow(2, 11) is then
// 2047.
#pragma once

namespace hostrpc::program {

// What the exact_ functions give for any other result.
template <typename T>
constexpr T kInexact = __builtin_nan("");

template <typename T>
T exact_product(T left, T right) {
  const T product = left * right;
  // Far below this, the error would underflow.
  const bool is_clear =
      __builtin_elementwise_abs(product) >= (sizeof(T) == 4 ? 0x1p-100 : 0x1p-960);
  return is_clear && __builtin_elementwise_fma(left, right, -product) == 0 ? product : kInexact<T>;
}

template <typename T>
T exact_pow(T x, T y) {
  if (!(__builtin_elementwise_abs(y) <= 1024) || y != __builtin_elementwise_trunc(y))
    return kInexact<T>;
  T result = 1;
  for (auto left = static_cast<unsigned>(y < 0 ? -y : y); left != 0 && !__builtin_isnan(result);
       left /= 2) {
    if (left % 2 != 0) result = exact_product(result, x);
    x = exact_product(x, x);
  }
  if (y >= 0) return result;
  return exact_product(1 / result, result) == 1 ? 1 / result : kInexact<T>;
}

template <typename T>
T or_vendors(T exact, T vendors) {
  return __builtin_isnan(exact) ? vendors : exact;
}

template <typename T>
T logarithm(T base, T x, T vendors) {
  const T whole = __builtin_elementwise_roundeven(vendors);
  return whole > 0 ? exact_pow(base, whole) == x ? whole : vendors
         : exact_product(exact_pow(base, -whole), x) == 1 ? whole
                                                          : vendors;
}

}  // namespace hostrpc::program
