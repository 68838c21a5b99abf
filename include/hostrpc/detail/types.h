// What a call needs to know of a C++ type. NVRTC has no <type_traits>.
#pragma once

#include <hostrpc/module_format.h>
#include <hostrpc/span.h>

#ifdef __CUDACC_RTC__
using FILE = struct _IO_FILE;
#else
#include <stdio.h>
#include <string.h>
#endif

namespace hostrpc::detail {

template <typename Left, typename Right>
inline constexpr bool kSame = false;
template <typename T>
inline constexpr bool kSame<T, T> = true;

template <typename T, typename... Choices>
inline constexpr bool kOneOf = (kSame<T, Choices> || ...);

// For a static_assert that is to fail only when it is instantiated.
template <typename...>
inline constexpr bool kNever = false;

template <typename T>
struct Is {
  using Type = T;
};

template <typename T>
struct Unqualified : Is<T> {};
template <typename T>
struct Unqualified<const T> : Is<T> {};
template <typename T>
struct Unqualified<volatile T> : Is<T> {};
template <typename T>
struct Unqualified<const volatile T> : Is<T> {};
template <typename T>
using Bare = typename Unqualified<T>::Type;

template <typename T>
inline constexpr bool kIsConst = false;
template <typename T>
inline constexpr bool kIsConst<const T> = true;

template <typename T>
inline constexpr bool kIsPointer = false;
template <typename T>
inline constexpr bool kIsPointer<T *> = true;

template <typename T>
struct Pointee;
template <typename T>
struct Pointee<T *> : Is<T> {};

template <typename T>
inline constexpr bool kIsReference = false;
template <typename T>
inline constexpr bool kIsReference<T &> = true;
template <typename T>
inline constexpr bool kIsReference<T &&> = true;

template <typename T>
inline constexpr bool kIsArray = false;
template <typename T, size_t kSize>
inline constexpr bool kIsArray<T[kSize]> = true;

// No other type stays the same when const is added.
template <typename T>
inline constexpr bool kIsFunction = !kIsConst<const T> && !kIsReference<T>;

template <typename T>
inline constexpr bool kIsInteger =
    kOneOf<T, bool, char, signed char, unsigned char, wchar_t, char16_t, char32_t, short,
           unsigned short, int, unsigned, long, unsigned long, long long, unsigned long long>;
#ifdef __cpp_char8_t
template <>
inline constexpr bool kIsInteger<char8_t> = true;
#endif

template <typename...>
struct Valid : Is<void> {};

template <typename T>
HOSTRPC_ANYWHERE T &an_object();

// FILE and the structs that a library only declares.
template <typename T, typename = void>
inline constexpr bool kIsComplete = false;
template <typename T>
inline constexpr bool kIsComplete<T, typename Valid<char[sizeof(T)]>::Type> = true;

template <typename T>
HOSTRPC_ANYWHERE constexpr wire::TypeKind kind_of() {
  using wire::TypeKind;
  if constexpr (kSame<T, void>) {
    return TypeKind::kVoid;
  } else if constexpr (kIsInteger<T>) {
    return static_cast<T>(-1) < static_cast<T>(1) ? TypeKind::kSigned : TypeKind::kUnsigned;
  } else if constexpr (__is_enum(T)) {
    return kind_of<__underlying_type(T)>();
  } else if constexpr (kOneOf<T, float, double>) {
    return TypeKind::kFloat;
  } else if constexpr (kIsPointer<T>) {
    return TypeKind::kPointer;
  } else if constexpr (kSame<T, FILE> || kIsFunction<T>) {
    return TypeKind::kOpaque;
  } else {
    static_assert(__is_class(T) || __is_union(T) || kIsArray<T>,
                  "hostrpc: this type cannot cross to the host; for long double, use double");
    return kIsComplete<T> ? TypeKind::kRecord : TypeKind::kOpaque;
  }
}

template <typename T>
inline constexpr wire::TypeKind kKind = kind_of<Bare<T>>();

// 0 if it has none.
template <typename T>
HOSTRPC_ANYWHERE constexpr size_t size_of() {
  if constexpr (kKind<T> == wire::TypeKind::kVoid || kKind<T> == wire::TypeKind::kOpaque) {
    return 0;
  } else {
    return sizeof(T);  // NOLINT(bugprone-sizeof-expression): it may be a pointer.
  }
}

template <typename T>
struct Described {
  HOSTRPC_ANYWHERE static constexpr wire::Operand as(wire::Given given, size_t words) {
    return {kKind<T>, static_cast<uint32_t>(size_of<T>()), false, false,
            given,    static_cast<uint8_t>(words)};
  }
};

template <typename T>
struct Described<T *> {
  HOSTRPC_ANYWHERE static constexpr wire::Operand as(wire::Given given, size_t words) {
    return {kKind<T>, static_cast<uint32_t>(size_of<T>()), kIsConst<T>,         true,
            given,    static_cast<uint8_t>(words),         kSame<T, const char>};
  }
};

template <typename T>
HOSTRPC_ANYWHERE void to_words(const T &value, uint64_t *words) {
  if constexpr (kKind<T> == wire::TypeKind::kSigned || kKind<T> == wire::TypeKind::kUnsigned) {
    words[0] =
        static_cast<uint64_t>(value);  // NOLINT(bugprone-signed-char-misuse): it is to extend.
  } else {
    words[(size_of<T>() - 1) / 8] = 0;
    memcpy(words, static_cast<const void *>(&value), size_of<T>());
  }
}

// Room for a T, which need have no default constructor.
template <typename T>
union Storage {
  HOSTRPC_ANYWHERE Storage() {}

  T value;
};

template <typename T>
HOSTRPC_ANYWHERE T from_bytes(const void *bytes) {
  Storage<T> storage;
  memcpy(static_cast<void *>(&storage.value), bytes, size_of<T>());
  return storage.value;
}

}  // namespace hostrpc::detail
