// The pointers inside an argument's elements, where the type shows them without a compiler's help.
// The host follows these. Any other is an error if it is the device's and the function uses it.
#pragma once

#include <hostrpc/detail/views.h>

namespace hostrpc::detail {

// describe() adds the words of each member to a list, as wire::Member says.
template <typename T, typename = void>
struct Members {
  static constexpr uint8_t kCount = 0;
  static constexpr size_t kWords = 0;

  template <typename List>
  HOSTRPC_INLINED static void describe(List & /*list*/) {}
};

template <typename Target>
struct PointerTo {
  static constexpr size_t kWords = 2 + Members<Target>::kWords;

  template <typename List>
  HOSTRPC_INLINED static void describe(List &list, const wire::Member &place,
                                       wire::Given given = kIsConst<Target> ? wire::Given::kIn
                                                                            : wire::Given::kInOut) {
    wire::Operand target = Described<Target *>::as(given, 1);
    target.members = Members<Target>::kCount;
    list.add(place.pack());
    list.add(target.pack());
    Members<Target>::describe(list);
  }
};

// A pointer that the function may set could well have no value yet, so only a const one is a
// string.
template <>
struct Members<const char *const> {
  static constexpr uint8_t kCount = 1;
  static constexpr size_t kWords = PointerTo<const char>::kWords;

  template <typename List>
  HOSTRPC_INLINED static void describe(List &list) {
    PointerTo<const char>::describe(list, {}, wire::Given::kText);
  }
};

// Those that are nothing but a pointer and a count. A user's own type may merely look like one.
template <typename V, typename = void>
inline constexpr bool kIsPlainView =
    View<V>::kKind == ViewKind::kString || View<V>::kKind == ViewKind::kList;
template <typename V>
inline constexpr bool kIsPlainView<
    V, typename Valid<decltype(an_object<V>().subspan(0)), char[V::extent == 0 ? 1 : 2]>::Type> =
    kIsView<V> && sizeof(V) == (V::extent == kAnyExtent ? 16 : 8);
template <typename T>
inline constexpr bool kIsPlainView<span<T>> = true;

template <typename T>
struct Members<T, typename Valid<char[kIsPlainView<Bare<T>> ? 1 : -1]>::Type> {
  using V = Bare<T>;
  using Element = typename View<V>::Element;
  static constexpr uint8_t kCount = 1;
  static constexpr size_t kWords = PointerTo<Element>::kWords;

  template <typename List>
  HOSTRPC_INLINED static void describe(List &list) {
    if constexpr (kExtentOf<V> != kAnyExtent) {
      static_assert(kExtentOf<V> >> 32 == 0, "hostrpc: this span's extent is too large");
      PointerTo<Element>::describe(list, {0, 0, 0, kExtentOf<V>});
    } else {
      // The members are private, and libraries differ in their order. This folds to a constant.
      const V probe = View<V>::make(reinterpret_cast<Element *>(uint64_t{4096}), 0);
      require_device_access(probe);
      const uint8_t pointer = from_bytes<uint64_t>(&probe) != 0 ? 0 : 8;
      PointerTo<Element>::describe(list, {pointer, static_cast<uint8_t>(8 - pointer), 8});
    }
  }
};

// The C library's structs are known by their members too, as NVRTC has none of its headers.
#define HOSTRPC_COUNTED(pointer, count) \
  {offset_in(&T::pointer), offset_in(&T::count), sizeof(T::count)}

template <typename T, typename Type>
HOSTRPC_INLINED inline uint8_t offset_in(Type T::*member) {
  const Storage<T> object;
  return static_cast<uint8_t>(reinterpret_cast<const char *>(&(object.value.*member)) -
                              reinterpret_cast<const char *>(&object));
}

template <typename T>
struct Members<T, typename Valid<decltype(T::iov_base), decltype(T::iov_len)>::Type> {
  static constexpr uint8_t kCount = 1;
  static constexpr size_t kWords = PointerTo<void>::kWords;

  template <typename List>
  HOSTRPC_INLINED static void describe(List &list) {
    PointerTo<void>::describe(list, HOSTRPC_COUNTED(iov_base, iov_len));
  }
};

template <typename T>
struct Members<T, typename Valid<decltype(T::msg_iov), decltype(T::msg_control)>::Type> {
  using Piece = typename Pointee<decltype(T::msg_iov)>::Type;
  static constexpr uint8_t kCount = 3;
  static constexpr size_t kWords = 2 * PointerTo<void>::kWords + PointerTo<Piece>::kWords;

  template <typename List>
  HOSTRPC_INLINED static void describe(List &list) {
    PointerTo<void>::describe(list, HOSTRPC_COUNTED(msg_name, msg_namelen));
    PointerTo<Piece>::describe(list, HOSTRPC_COUNTED(msg_iov, msg_iovlen));
    PointerTo<void>::describe(list, HOSTRPC_COUNTED(msg_control, msg_controllen));
  }
};

// mmsghdr, which starts with a msghdr.
template <typename T>
struct Members<T, typename Valid<decltype(T::msg_hdr), decltype(T::msg_len)>::Type>
    : Members<decltype(T::msg_hdr)> {};

#undef HOSTRPC_COUNTED

}  // namespace hostrpc::detail
