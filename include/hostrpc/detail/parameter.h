// How a parameter's words are laid out, which the kernel and the host wrapper both go by.
#pragma once

#include <hostrpc/detail/members.h>

namespace hostrpc::detail {

enum class Form : uint8_t {
  kWords,      // Its bytes. An integer is extended to 64 bits.
  kPointer,    // An address.
  kReference,  // An address too, as is a struct that is too large for words or has members to
               // follow.
  kView,       // An address, and the bytes of the view's shape.
};

template <typename T>
inline constexpr size_t kWordsOf = (sizeof(T) + 7) / 8;

template <typename T, bool = kIsView<T>>
struct Parameter {
  static constexpr size_t kMostBytesInWords = 64;
  static constexpr Form kForm =
      sizeof(T) <= kMostBytesInWords && Members<T>::kCount == 0 ? Form::kWords : Form::kReference;
  static constexpr size_t kWords = kForm == Form::kWords ? kWordsOf<T> : 1;
  using Value = T;
  using Target = const T;
};

template <typename T>
struct Parameter<T, true> {
  static constexpr Form kForm = Form::kView;
  static constexpr size_t kWords = 1 + kWordsOf<typename View<T>::Shape>;
  using Value = T;
  using Target = typename View<T>::Element;
};

template <typename T>
struct Parameter<T *, false> {
  static constexpr Form kForm =
      kKind<T> == wire::TypeKind::kOpaque && !kIsFunction<T> ? Form::kWords : Form::kPointer;
  static constexpr size_t kWords = 1;
  using Value = T *;
  using Target = T;
};

// Even if it is const and small, as the result may point into it.
template <typename T, bool = (kIsConst<T> && kIsView<Bare<T>>)>
struct Referred {
  static constexpr Form kForm = Form::kReference;
  static constexpr size_t kWords = 1;
  using Value = T &;
  using Target = T;
};

template <typename T>
struct Referred<T, true> : Parameter<Bare<T>> {};

template <typename T>
struct Parameter<T &, false> : Referred<T> {};
template <typename T>
struct Parameter<T &&, false> : Parameter<Bare<T>> {};

// Whether the reply's one word holds all of a result of this type.
template <typename T>
inline constexpr bool kFitsReply = !kIsView<T> && size_of<T>() <= sizeof(uint64_t);

}  // namespace hostrpc::detail
