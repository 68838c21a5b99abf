// An argument for a parameter that is a view. Each kind takes what C++ would convert to it.
#pragma once

#include <hostrpc/detail/arguments.h>

namespace hostrpc::detail {

template <typename V>
using Elements =
    PointerArgument<typename View<V>::Element, false, Parameter<V>::kWords, kExtentOf<V>>;

template <typename V, ViewKind = View<V>::kKind>
struct ViewArgument : Elements<V> {
  using Base = Elements<V>;
  using Base::Base;

  HOSTRPC_INLINED ViewArgument() : Base(nullptr) {}
  template <typename T>
  HOSTRPC_INLINED ViewArgument(T *first, size_t count) : Base(span<T>(first, count)) {}
};

// The standard library's own constructor calls strlen, and nvcc then silently drops the kernel's
// code.
template <typename T>
HOSTRPC_INLINED inline size_t length(T *text, size_t most) {
  size_t size = 0;
  while (size < most && text[size] != 0) ++size;
  return size;
}

// An array or a pointer is a string, as it is for the view's own constructor.
template <typename V>
struct ViewArgument<V, ViewKind::kString> : ViewArgument<V, ViewKind::kSpan> {
  using Base = ViewArgument<V, ViewKind::kSpan>;
  using Base::Base;

  HOSTRPC_INLINED ViewArgument() {}
  template <typename T, size_t kSize>
  HOSTRPC_INLINED ViewArgument(T (&text)[kSize]) : Base(&text[0], length(&text[0], kSize)) {}
  template <typename T>
  HOSTRPC_INLINED ViewArgument(T *const &text) : Base(text, length(text, kAnyExtent)) {}
};

// A string view between braces.
template <typename V>
struct ListedString {
  using Character = typename View<V>::Element;

  HOSTRPC_INLINED ListedString() : view() {}
  HOSTRPC_INLINED ListedString(const V &given) : view(given) {}
  HOSTRPC_INLINED ListedString(Character *text) : view(text, length(text, kAnyExtent)) {}
  HOSTRPC_INLINED ListedString(Character *text, size_t size) : view(text, size) {}

  V view;
};

template <typename T, bool = View<T>::kKind == ViewKind::kString>
struct Listed : Is<T> {};
template <typename T>
struct Listed<T, true> : Is<ListedString<T>> {};

template <typename T>
struct ViewArgument<std::initializer_list<T>, ViewKind::kList>
    : Elements<std::initializer_list<T>> {
  using Base = Elements<std::initializer_list<T>>;
  using Base::Base;

  HOSTRPC_INLINED ViewArgument() : Base(nullptr) {}
  HOSTRPC_INLINED ViewArgument(std::initializer_list<typename Listed<T>::Type> list)
      : Base(span<const T>(reinterpret_cast<const T *>(list.begin()), list.size())) {}
};

template <typename V>
struct ViewArgument<V, ViewKind::kMapped> : Elements<V> {
  HOSTRPC_INLINED ViewArgument() : ViewArgument(V()) {}
  HOSTRPC_INLINED explicit ViewArgument(Unset unset) : Elements<V>(unset) {}

  template <typename Other, typename = decltype(an_object<void(V)>()(an_object<const Other>()))>
  HOSTRPC_INLINED ViewArgument(const Other &other) : Elements<V>(Unset()) {
    require_copyable<typename View<V>::Shape>();
    const V view = other;
    this->set_view(view);
    to_words(View<V>::shape(view), this->words + 1);
  }
};

template <typename P, bool kHasContracts>
struct Argument<P, kHasContracts, Form::kView> : ViewArgument<typename Parameter<P>::Value> {
  using Value = typename Parameter<P>::Value;
  using Base = ViewArgument<Value>;
  using Base::Base;

  HOSTRPC_INLINED Argument() {}

  template <typename Other>
  HOSTRPC_INLINED Argument(const in_place<Other> &given) : Base(Unset()) {
    const Value view = given.view;
    require_device_access(view);
    this->set(View<Value>::first(view), wire::Given::kValue);
    to_words(View<Value>::shape(view), this->words + 1);
  }
};

}  // namespace hostrpc::detail
