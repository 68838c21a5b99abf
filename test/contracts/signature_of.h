// The Signature that the compiler would record for a function type.
#pragma once

#include <cstdarg>
#include <cstdio>
#include <type_traits>

#include "common/contracts/signature.h"

namespace hostrpc::contracts {

// Only named, for the type that a va_list has as a parameter.
extern va_list any_list;
template <typename T>
constexpr bool kIsList = std::is_same_v<T, decltype(&any_list[0])>;

template <typename T>
Shape shape_of() {
  if constexpr (std::is_void_v<T>) {
    return {Kind::kVoid};
  } else if constexpr (std::is_same_v<T, FILE> || !requires { sizeof(T); }) {
    return {Kind::kOpaque};
  } else if constexpr (kIsList<T>) {
    return {Kind::kList, sizeof(void *)};
  } else if constexpr (std::is_pointer_v<T>) {
    return {std::is_function_v<std::remove_pointer_t<T>> ? Kind::kCode : Kind::kPointer,
            sizeof(void *)};
  } else if constexpr (std::is_floating_point_v<T>) {
    return {Kind::kFloat, sizeof(T)};
  } else {
    return {std::is_scalar_v<T> ? Kind::kInteger : Kind::kAggregate, sizeof(T),
            std::is_signed_v<T>};
  }
}

template <typename T>
Type type_of() {
  Type type{shape_of<T>()};
  if constexpr (std::is_pointer_v<T> && !kIsList<T>) {
    using Pointee = std::remove_pointer_t<T>;
    if constexpr (!std::is_function_v<Pointee>)
      type.pointee = shape_of<std::remove_cv_t<Pointee>>();
    type.pointee.is_const = std::is_const_v<Pointee>;
    if constexpr (std::is_pointer_v<Pointee>) {
      using Inner = std::remove_cv_t<std::remove_pointer_t<Pointee>>;
      type.inner_size = std::is_void_v<Inner> ? 1 : shape_of<Inner>().size;
    }
  }
  return type;
}

template <bool kIsVariadic, typename Result, typename... Parameters>
struct Prototype {
  static Signature signature() {
    return {.result = type_of<Result>(),
            .parameters = {type_of<Parameters>()...},
            .is_variadic = kIsVariadic};
  }
};

// These are for decltype, with 0 as the second argument. The first picks from the two overloads
// that C++ has of strchr and its like.
template <typename Result, typename First, typename... Rest>
Prototype<false, Result, const First *, Rest...> prototype_of(Result (*)(const First *, Rest...),
                                                              int);
template <typename Result, typename... Parameters>
Prototype<false, Result, Parameters...> prototype_of(Result (*)(Parameters...), long);
template <typename Result, typename... Parameters>
Prototype<true, Result, Parameters...> prototype_of(Result (*)(Parameters..., ...), long);

template <typename Function>
Signature signature_of() {
  return decltype(prototype_of(static_cast<Function *>(nullptr), 0))::signature();
}

}  // namespace hostrpc::contracts
