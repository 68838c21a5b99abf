// How a kernel says what a pointer argument stands for; see docs/nvcc.md.
#pragma once

#include <hostrpc/portability.h>

namespace hostrpc {

// Copied to the host for the call, and back unless the function takes it as const.
template <typename T>
class span {
 public:
  using element_type = T;

  HOSTRPC_ANYWHERE constexpr span(T *data, size_t size) : data_(data), size_(size) {}
  template <size_t kSize>
  HOSTRPC_ANYWHERE constexpr span(T (&array)[kSize]) : data_(array), size_(kSize) {}
  template <typename Other>
  HOSTRPC_ANYWHERE constexpr span(const span<Other> &other)
      : data_(other.data()), size_(other.size()) {
    static_assert(sizeof(Other) == sizeof(T), "a span converts only to one of const elements");
  }

  HOSTRPC_ANYWHERE constexpr T *data() const { return data_; }
  HOSTRPC_ANYWHERE constexpr size_t size() const { return size_; }
  HOSTRPC_ANYWHERE constexpr bool empty() const { return size_ == 0; }
  HOSTRPC_ANYWHERE constexpr T *begin() const { return data_; }
  HOSTRPC_ANYWHERE constexpr T *end() const { return data_ + size_; }
  HOSTRPC_ANYWHERE constexpr T &operator[](size_t index) const { return data_[index]; }

 private:
  T *data_;
  size_t size_;
};

// A span that the function does not keep a pointer to, which spares the host two system calls.
template <typename T>
struct borrowed {
  HOSTRPC_ANYWHERE constexpr borrowed(T *data, size_t size) : elements(data, size) {}
  template <size_t kSize>
  HOSTRPC_ANYWHERE constexpr explicit borrowed(T (&array)[kSize]) : elements(array) {}

  span<T> elements;
};

// Elements that the function writes. Those that it leaves alone keep their values.
template <typename T>
struct out {
  HOSTRPC_ANYWHERE constexpr out(T *data, size_t size) : elements(data, size) {}
  template <size_t kSize>
  HOSTRPC_ANYWHERE constexpr explicit out(T (&array)[kSize]) : elements(array) {}

  span<T> elements;
};

// A pointer that the function gets as it is: to host, pinned or managed memory, or one that it does
// not follow.
template <typename T>
struct handle {
  HOSTRPC_ANYWHERE constexpr explicit handle(T *address) : pointer(address) {}

  T *pointer;
};

// A view that the function gets as it is: of host, pinned or managed memory.
template <typename View>
struct in_place {
  HOSTRPC_ANYWHERE constexpr explicit in_place(const View &given) : view(given) {}

  View view;
};

}  // namespace hostrpc
