// The types that stand for a run of elements. They are known by their members, so that this file
// needs none of their headers.
#pragma once

#include <hostrpc/detail/types.h>

#ifdef __CUDACC_RTC__
namespace std {
template <typename T>
class initializer_list;
}
#else
#include <initializer_list>
#endif

// For a function that serves both sides, and calls members that only one side may have. Device
// code that uses it must call require_device_access.
#if defined(__NVCC__) && !defined(__CUDACC_RTC__)
#define HOSTRPC_UNCHECKED_SIDE _Pragma("nv_exec_check_disable")
#else
#define HOSTRPC_UNCHECKED_SIDE
#endif
#define HOSTRPC_EITHER_SIDE HOSTRPC_UNCHECKED_SIDE HOSTRPC_ANYWHERE

namespace hostrpc::detail {

enum class ViewKind : uint8_t { kNone, kSpan, kString, kList, kMapped };

constexpr size_t kAnyExtent = ~size_t{0};

template <typename V, typename = void>
inline constexpr size_t kExtentOf = kAnyExtent;
template <typename V>
inline constexpr size_t kExtentOf<V, typename Valid<char[V::extent == 0 ? 1 : 2]>::Type> =
    V::extent;

// A view crosses as the address of its first element and a Shape, from which make() rebuilds it.
template <typename V, typename = void>
struct View {
  static constexpr ViewKind kKind = ViewKind::kNone;
};

template <typename V, typename T>
struct ContiguousView {
  using Element = T;
  using Shape = size_t;

  HOSTRPC_EITHER_SIDE static T *first(const V &view) { return view.data(); }
  HOSTRPC_EITHER_SIDE static size_t count(const V &view) { return view.size(); }
  HOSTRPC_EITHER_SIDE static Shape shape(const V &view) { return view.size(); }
  HOSTRPC_EITHER_SIDE static V make(T *first, Shape count) { return V(first, count); }
};

template <typename V>
struct View<V, typename Valid<typename V::element_type, decltype(an_object<const V>().data()),
                              decltype(an_object<const V>().size())>::Type>
    : ContiguousView<V, typename V::element_type> {
  static constexpr ViewKind kKind = ViewKind::kSpan;
};

template <typename V>
struct View<V, typename Valid<typename V::traits_type, decltype(an_object<const V>().data()),
                              decltype(an_object<V>().remove_prefix(0))>::Type>
    : ContiguousView<V, const typename V::value_type> {
  static constexpr ViewKind kKind = ViewKind::kString;
};

template <typename T>
struct View<std::initializer_list<T>> {
  using List = std::initializer_list<T>;
  using Element = const T;
  using Shape = size_t;
  static constexpr ViewKind kKind = ViewKind::kList;

  HOSTRPC_EITHER_SIDE static Element *first(const List &list) { return list.begin(); }
  HOSTRPC_EITHER_SIDE static size_t count(const List &list) { return list.size(); }
  HOSTRPC_EITHER_SIDE static Shape shape(const List &list) { return list.size(); }

  // Only the compiler may call its constructor. GCC and clang both lay it out so.
  HOSTRPC_EITHER_SIDE static List make(Element *first, Shape count) {
    const uint64_t words[] = {reinterpret_cast<uint64_t>(first), count};
    static_assert(sizeof words == sizeof(List), "hostrpc: an unknown form of initializer_list");
    return from_bytes<List>(words);
  }
};

template <typename V>
inline constexpr bool kHasDefaultAccessor = false;
template <template <typename...> class Mdspan, typename T, typename Extents, typename Layout,
          typename Accessor>
inline constexpr bool kHasDefaultAccessor<Mdspan<T, Extents, Layout, Accessor>> =
    kSame<Mdspan<T, Extents, Layout, Accessor>, Mdspan<T, Extents, Layout>>;

template <typename V>
struct View<V,
            typename Valid<typename V::accessor_type, decltype(an_object<const V>().data_handle()),
                           decltype(an_object<const V>().mapping())>::Type> {
  using Element = typename V::element_type;
  using Shape = typename V::mapping_type;
  static constexpr ViewKind kKind = ViewKind::kMapped;

  HOSTRPC_EITHER_SIDE static Element *first(const V &view) {
    static_assert(kHasDefaultAccessor<V>,
                  "hostrpc: only the default accessor shows which bytes an mdspan stands for; "
                  "have the function take an mdspan with that one");
    return view.data_handle();
  }
  HOSTRPC_EITHER_SIDE static size_t count(const V &view) {
    return static_cast<size_t>(view.mapping().required_span_size());
  }
  HOSTRPC_EITHER_SIDE static Shape shape(const V &view) { return view.mapping(); }
  HOSTRPC_EITHER_SIDE static V make(Element *first, const Shape &mapping) {
    return V(first, mapping);
  }
};

template <typename T>
inline constexpr bool kIsView = View<T>::kKind != ViewKind::kNone;

// Where device code cannot call a view's members, nvcc would silently leave those calls out. This
// is an error instead, which for the standard library's views names --expt-relaxed-constexpr.
template <typename V>
HOSTRPC_INLINED inline void require_device_access(const V &view) {
  static_cast<void>(view.size());
}

// A count that would wrap, such as a negative one, must stay too large for any memory.
template <typename T>
HOSTRPC_ANYWHERE constexpr uint64_t bytes_of(size_t count) {
  return count <= ~uint64_t{0} / size_of<T>() ? count * size_of<T>() : ~uint64_t{0};
}

// What a function's result leaves in the kernel's memory if it is a view. The reply has its
// address.
template <typename V>
struct ReturnedView {
  uint64_t bytes;  // As wire::Operand::is_view requires.
  typename View<V>::Shape shape;
};

}  // namespace hostrpc::detail
