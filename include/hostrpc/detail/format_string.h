// The first parameter of hostrpc::print, whose constructor checks the format. docs/print.md says
// which compiler checks what.
#pragma once

#include <hostrpc/detail/format_refusal.h>
#include <hostrpc/detail/format_value.h>

namespace hostrpc::formatting {

struct Format {
  const char *text;
  const char *file;
  uint32_t line;
  // The address and the digest together identify the text, so the host may keep it.
  bool is_identified = false;
  uint64_t digest = 0;
  Refusal refusal = nullptr;
};

struct RuntimeFormat {
  const char *text;
};

// The base of what HOSTRPC_FORMAT makes, whose type has the text.
struct LiteralFormat {};

// clang can check any constant format, in C++17 too, and show the message itself.
#if defined(__clang__) && !defined(__NVCC__)
#define HOSTRPC_DIAGNOSE(name, message) \
  __attribute__((                       \
      diagnose_if(mistake_of<kTypes...>(given) == Mistake::name, "hostrpc: " message, "error")))
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wgcc-compat"
#else
#define HOSTRPC_DIAGNOSE(name, message)
#endif
#define HOSTRPC_ASSERT(name, message) static_assert(kMistake != Mistake::name, "hostrpc: " message);

HOSTRPC_UNCHECKED_SIDE
template <typename T>
HOSTRPC_TRANSPARENT constexpr const char *start_of(const T &format) {
  if constexpr (kIsCharView<T>) {
    return format.data();
  } else {
    return format;
  }
}

template <Type... kTypes, typename T>
HOSTRPC_ANYWHERE constexpr Mistake mistake_of(const T &format) {
  if constexpr (kIsCharView<T>) {
    if (start_of(format)[value_of_view(format).word] != 0) return Mistake::view_is_not_terminated;
  }
  return mistake_in<kTypes...>(start_of(format));
}

// Before C++20 nothing tells a literal from an array that changes, so a call site is identified by
// the characters too. The optimiser works out a literal's digest.
template <size_t kSize>
HOSTRPC_TRANSPARENT constexpr void identify([[maybe_unused]] Format &format,
                                            [[maybe_unused]] const char (*array)[kSize]) {
#if defined(__CUDA_ARCH__) && !defined(HOSTRPC_ORDINARY_CALLS)
  constexpr size_t kMostUnrolled = 1024;
  if constexpr (kSize <= kMostUnrolled) {
    format.is_identified = true;
#pragma unroll
    for (size_t i = 0; i < kSize; ++i) {
      format.digest = (format.digest + static_cast<uint8_t>((*array)[i])) * 0x9E37'79B9'7F4A'7C15;
      format.digest ^= format.digest >> 32;
    }
  }
#endif
}

template <typename T>
inline constexpr bool kIsConstArray = false;
template <size_t kSize>
inline constexpr bool kIsConstArray<const char (&)[kSize]> = true;

template <bool kHolds>
struct Condition {};
template <>
struct Condition<true> : detail::Is<int> {};

// No signature may have an expression in it: once nvcc 13.0 has substituted into one, it takes that
// expression's line for __builtin_LINE(). So these, and FormatFor, are classes. That also rules out
// the enable_if attribute, which nvcc has if its host compiler is clang.
template <typename T>
struct IfString : Condition<is_string(kTypeOf<T>)> {};
template <typename T>
struct IfLiteral : Condition<__is_base_of(LiteralFormat, T)> {};

template <Type... kTypes>
struct CheckedFormat : Format {
#ifdef __cpp_consteval
  template <typename T, typename IfString<T>::Type = 0>
  HOSTRPC_CONSTEVAL CheckedFormat(const T &given, const char *in_file = __builtin_FILE(),
                                  uint32_t at_line = __builtin_LINE())
      HOSTRPC_FORMAT_MISTAKES(HOSTRPC_DIAGNOSE)
      : Format{start_of(given), in_file, at_line, true} {
#if !defined(__clang__) || defined(__NVCC__)
    refusal = refuse(mistake_of<kTypes...>(given));
#endif
  }
#else
  template <typename T, typename IfString<T>::Type = 0>
  HOSTRPC_TRANSPARENT constexpr CheckedFormat(T &&given, const char *in_file = __builtin_FILE(),
                                              uint32_t at_line = __builtin_LINE())
      HOSTRPC_FORMAT_MISTAKES(HOSTRPC_DIAGNOSE)
      : Format{start_of(given), in_file, at_line} {
    static_assert(kTypeOf<T> != Type::kView,
                  "hostrpc: before C++20 a format is a terminated string, not a view");
    if constexpr (kIsConstArray<T>) identify(*this, &given);
  }
#endif

  template <typename T, typename IfLiteral<T>::Type = 0>
  HOSTRPC_TRANSPARENT constexpr CheckedFormat(T /*literal*/, const char *in_file = __builtin_FILE(),
                                              uint32_t at_line = __builtin_LINE())
      : Format{T::text(), in_file, at_line, true} {
    constexpr Mistake kMistake = mistake_in<kTypes...>(T::text());
    HOSTRPC_FORMAT_MISTAKES(HOSTRPC_ASSERT)
  }

  HOSTRPC_TRANSPARENT constexpr CheckedFormat(RuntimeFormat given,
                                              const char *in_file = __builtin_FILE(),
                                              uint32_t at_line = __builtin_LINE())
      : Format{given.text, in_file, at_line} {}
};

template <typename... Arguments>
struct FormatFor : detail::Is<CheckedFormat<kTypeOf<Arguments>...>> {};

#if defined(__clang__) && !defined(__NVCC__)
#pragma clang diagnostic pop
#endif
#undef HOSTRPC_ASSERT
#undef HOSTRPC_DIAGNOSE

}  // namespace hostrpc::formatting
