// An argument on its way out of a kernel. Each is made from what its parameter accepts, so that
// anything else is an error at compile time.
#pragma once

#include <hostrpc/detail/parameter.h>

struct __half2;
struct __nv_bfloat162;

namespace hostrpc::detail {

template <size_t kCount, bool kMayBeBuffer>
struct Words {
  static constexpr size_t kWords = kCount;
  static constexpr size_t kBuffers = kMayBeBuffer ? 1 : 0;

  static constexpr size_t kDescriptionWords = 1;

  template <typename List>
  HOSTRPC_INLINED void describe(List &list) const {
    list.add(operand.pack());
  }

  wire::Operand operand;
  uint64_t words[kCount];
  uint64_t bytes = 0;
  bool is_terminated = false;  // A string for certain, so the device may look for its end.
};

template <typename T>
HOSTRPC_INLINED inline void require_copyable() {
  // CUDA gives those two a copy constructor, which only copies.
  static_assert(__is_trivially_copyable(T) || kOneOf<T, __half2, __nv_bfloat162>,
                "hostrpc: only trivially copyable types can be copied to the host");
}

// For a derived class that fills in the argument itself.
struct Unset {};

// A parameter that points to Target. With kHasContracts the host may know what a bare pointer is.
// One that is a view has more words, and may fix the number of elements.
template <typename Target, bool kHasContracts, size_t kCount = 1, size_t kExtent = kAnyExtent>
struct PointerArgument : Words<kCount, true> {
  using Given = wire::Given;
  static constexpr size_t kDescriptionWords = 1 + Members<Target>::kWords;

  template <typename List>
  HOSTRPC_INLINED void describe(List &list) const {
    list.add(this->operand.pack());
    if (this->operand.members != 0) Members<Target>::describe(list);
  }

  HOSTRPC_INLINED PointerArgument(decltype(nullptr)) {
    require_extent<0>();
    set(nullptr, Given::kValue);
  }

  template <typename T, size_t kSize>
  HOSTRPC_INLINED PointerArgument(T (&array)[kSize]) {
    require_extent<kSize>();
    set_elements(&array[0], kSize);
  }

  template <typename V, typename = char[kIsView<V> ? 1 : -1]>
  HOSTRPC_INLINED PointerArgument(const V &view) {
    static_assert(
        kCount == 1 || View<V>::kKind != ViewKind::kMapped,
        "hostrpc: the function takes consecutive elements, which an mdspan's need not be");
    require_extent<kExtentOf<V>>();
    set_view(view);
  }

  template <typename T>
  HOSTRPC_INLINED PointerArgument(const borrowed<T> &given) : PointerArgument(given.elements) {
    this->operand.is_borrowed = true;
  }

  template <typename T>
  HOSTRPC_INLINED PointerArgument(const out<T> &output) {
    static_assert(!kIsConst<Target>,
                  "hostrpc: the function takes this as const, so it is no output");
    require_extent<kAnyExtent>();
    set_elements(output.elements.data(), output.elements.size(), Given::kOut);
  }

  template <typename T>
  HOSTRPC_INLINED PointerArgument(const handle<T> &given) {
    static_assert(kCount == 1,
                  "hostrpc: the function takes a span, and a handle has no size; "
                  "pass hostrpc::in_place(view)");
    set(given.pointer, Given::kValue);
  }

  template <typename T>
  HOSTRPC_INLINED PointerArgument(T *const &pointer) {
    constexpr bool kIsText = kSame<Target, const char>;
    static_assert(kCount == 1 && (kIsText || kHasContracts) && !kIsFunction<Target>,
                  "hostrpc: a bare pointer does not say which bytes the function uses; pass "
                  "hostrpc::span(pointer, count), hostrpc::out(pointer, count), or "
                  "hostrpc::handle(pointer) to leave it as it is");
    set(pointer, kIsText ? Given::kText : Given::kAddress);
    this->is_terminated = !kHasContracts;
  }

  HOSTRPC_INLINED PointerArgument(Target *pointer, size_t bytes, Given given) {
    set(pointer, given);
    this->bytes = bytes;
  }

  HOSTRPC_INLINED explicit PointerArgument(Unset /*unused*/) {}

 protected:
  template <typename V>
  HOSTRPC_INLINED void set_view(const V &view) {
    require_device_access(view);
    set_elements(View<V>::first(view), View<V>::count(view));
  }

  HOSTRPC_INLINED void set(Target *pointer, Given given) {
    this->operand = Described<Target *>::as(given, kCount);
    if (given != Given::kValue && given != Given::kOut)
      this->operand.members = Members<Target>::kCount;
    this->words[kCount - 1] = 0;
    this->words[0] = reinterpret_cast<uint64_t>(pointer);
  }

  template <typename T>
  HOSTRPC_INLINED void set_elements(T *first, size_t count,
                                    Given given = kIsConst<Target> ? Given::kIn : Given::kInOut) {
    constexpr bool kHasItsType = kOneOf<Bare<Target>, Bare<T>, void>;
    static_assert(kHasItsType, "hostrpc: the elements are not of the type that the function takes");
    static_assert(kIsConst<Target> || !kIsConst<T>,
                  "hostrpc: the elements are const, and the function may write to them");
    require_copyable<Bare<T>>();
    if constexpr (kHasItsType) set(const_cast<Bare<T> *>(first), given);
    if constexpr (kCount == 2) this->words[1] = count;
    this->bytes = bytes_of<T>(count);
  }

 private:
  template <size_t kGiven>
  HOSTRPC_INLINED static void require_extent() {
    static_assert(kExtent == kAnyExtent || kExtent == kGiven,
                  "hostrpc: the function takes a span of a fixed size; pass an array or a span "
                  "whose type has that size");
  }
};

template <typename P, bool kHasContracts = false, Form = Parameter<P>::kForm>
struct Argument;

template <typename P, bool kHasContracts>
struct Argument<P, kHasContracts, Form::kWords> : Words<Parameter<P>::kWords, false> {
  using Value = typename Parameter<P>::Value;

  // By value, as nvcc lets device code read a host constant but not refer to it.
  HOSTRPC_INLINED Argument(Value value) {
    require_copyable<Value>();
    this->operand = Described<Value>::as(wire::Given::kValue, Parameter<P>::kWords);
    to_words(value, this->words);
  }

  template <typename T>
  HOSTRPC_INLINED Argument(const handle<T> &given) : Argument(given.pointer) {
    static_assert(kIsPointer<Value>, "hostrpc: a handle is for a pointer or a reference");
  }
};

template <typename P, bool kHasContracts>
struct Argument<P, kHasContracts, Form::kPointer>
    : PointerArgument<typename Parameter<P>::Target, kHasContracts> {
  using PointerArgument<typename Parameter<P>::Target, kHasContracts>::PointerArgument;
};

template <typename P, bool kHasContracts>
struct Argument<P, kHasContracts, Form::kReference>
    : PointerArgument<typename Parameter<P>::Target, false> {
  using Target = typename Parameter<P>::Target;

  HOSTRPC_INLINED Argument(Target &object)
      : PointerArgument<Target, false>(span<Target>(&object, 1)) {}

  // An object that the host has already.
  template <typename T>
  HOSTRPC_INLINED Argument(const handle<T> &given) : PointerArgument<Target, false>(given) {}
};

// The type that `...` makes of T.
template <typename T>
HOSTRPC_DEVICE auto promoted() {
  if constexpr (kIsView<T>) {
    return Is<typename View<T>::Element *>();
  } else if constexpr (kSame<T, decltype(nullptr)>) {
    return Is<void *>();
  } else if constexpr (__is_enum(T)) {
    return promoted<__underlying_type(T)>();
  } else if constexpr (kIsInteger<T>) {
    return Is<decltype(+T())>();
  } else if constexpr (kOneOf<T, float, double>) {
    return Is<double>();
  } else {
    static_assert(kIsPointer<T>, "hostrpc: '...' takes only numbers, pointers, spans and handles");
    return Is<T>();
  }
}

template <typename T>
HOSTRPC_INLINED inline auto extra_argument(const T &value) {
  using Type = typename decltype(promoted<T>())::Type;
  if constexpr (__is_enum(T)) {
    return Argument<Type, true>(static_cast<Type>(value));
  } else {
    return Argument<Type, true>(value);
  }
}

template <typename T>
HOSTRPC_INLINED inline auto extra_argument(const out<T> &output) {
  return Argument<T *, true>(output);
}

template <typename T>
HOSTRPC_INLINED inline auto extra_argument(const borrowed<T> &given) {
  return Argument<T *, true>(given);
}

template <typename T>
HOSTRPC_INLINED inline auto extra_argument(const handle<T> &given) {
  return Argument<T *, true>(given);
}

}  // namespace hostrpc::detail
