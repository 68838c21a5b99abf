// An argument of hostrpc::print, with its C++ type reduced to a formatting::Type.
#pragma once

#include <hostrpc/detail/format_syntax.h>
#include <hostrpc/detail/views.h>

// With no lines of their own, these functions leave a host call at the line of the user's.
#if defined(__clang__) && !defined(__NVCC__)
#define HOSTRPC_TRANSPARENT __attribute__((always_inline, nodebug)) HOSTRPC_ANYWHERE
#elif defined(__CUDACC__)
#define HOSTRPC_TRANSPARENT __attribute__((always_inline)) HOSTRPC_ANYWHERE
#else
#define HOSTRPC_TRANSPARENT
#endif

namespace hostrpc::formatting {

struct Value {
  const char *text = nullptr;  // Of a string or a view.
  uint64_t word = 0;  // A number's bits, with an integer's sign extended, or a view's size.
  uint64_t high_word = 0;
};

// A string_view or a string, of any library.
template <typename T, typename = void>
inline constexpr bool kIsCharView = false;
template <typename T>
inline constexpr bool kIsCharView<
    T, typename detail::Valid<typename T::traits_type, decltype(detail::an_object<T>().data()),
                              decltype(detail::an_object<T>().size())>::Type> =
    detail::kSame<typename T::value_type, char>;

// In HIP, threadIdx.x and its like may be empty objects that convert to their numbers.
template <typename T, typename = void>
inline constexpr bool kIsCoordinate = false;
#ifdef __HIP__
template <typename T>
inline constexpr bool
    kIsCoordinate<T, typename detail::Valid<decltype(&T::operator unsigned)>::Type> = __is_empty(T);
#endif

template <typename T>
HOSTRPC_ANYWHERE constexpr Type classify() {
  using detail::kOneOf;
  if (kOneOf<T, bool>) return Type::kBool;
  if (kOneOf<T, char>) return Type::kChar;
  if (kOneOf<T, signed char, short, int, long, long long>) return Type::kSigned;
  if (kOneOf<T, unsigned char, unsigned short, unsigned, unsigned long, unsigned long long>)
    return Type::kUnsigned;
  if (kIsCoordinate<T>) return Type::kUnsigned;
#if defined(__CUDACC_RTC_INT128__) || (defined(__SIZEOF_INT128__) && !defined(__CUDACC_RTC__))
  if (kOneOf<T, __int128_t>) return Type::kSigned128;
  if (kOneOf<T, __uint128_t>) return Type::kUnsigned128;
#endif
  if (kOneOf<T, float>) return Type::kFloat;
  if (kOneOf<T, double>) return Type::kDouble;
  if (kOneOf<T, void *, const void *, decltype(nullptr)>) return Type::kPointer;
  if (kOneOf<T, char *, const char *>) return Type::kString;
  return kIsCharView<T> ? Type::kView : Type::kUnprintable;
}

// A function that forwards to print may name its arguments' types as references or arrays.
template <typename T>
struct Decayed : detail::Unqualified<T> {};
template <typename T>
struct Decayed<T &> : Decayed<T> {};
template <typename T>
struct Decayed<T &&> : Decayed<T> {};
template <typename T, size_t kSize>
struct Decayed<T[kSize]> : detail::Is<T *> {};
template <typename T>
struct Decayed<T[]> : detail::Is<T *> {};

template <typename T>
inline constexpr Type kTypeOf = classify<typename Decayed<T>::Type>();

HOSTRPC_UNCHECKED_SIDE
template <typename T>
HOSTRPC_TRANSPARENT constexpr Value value_of_view(const T &view) {
  return {view.data(), view.size()};
}

template <typename T>
HOSTRPC_TRANSPARENT inline Value value_of(const T &argument) {
  constexpr Type kType = kTypeOf<T>;
  if constexpr (kType == Type::kUnprintable) {
    static_assert(!detail::kIsPointer<T>,
                  "hostrpc: print takes no pointers but to char and void; cast this to void *");
    static_assert(!__is_enum(T), "hostrpc: print takes no enums; cast this to an integer");
    static_assert(detail::kIsPointer<T> || __is_enum(T),
                  "hostrpc: print takes only bool, char, integers, float, double, strings of char, "
                  "void * and nullptr");
    return {};
  } else if constexpr (kType == Type::kString) {
    return {argument};
  } else if constexpr (kType == Type::kView) {
    return value_of_view(argument);
  } else if constexpr (kType == Type::kPointer) {
    const void *address = argument;
    return {nullptr, reinterpret_cast<uint64_t>(address)};
  } else if constexpr (is_real(kType)) {
    uint64_t bits = 0;
    memcpy(&bits, &argument, sizeof argument);
    return {nullptr, bits};
  } else if constexpr (is_128_bits(kType)) {
    return {nullptr, static_cast<uint64_t>(argument), static_cast<uint64_t>(argument >> 64)};
  } else {
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): it is to extend.
    return {nullptr, static_cast<uint64_t>(argument)};
  }
}

}  // namespace hostrpc::formatting
