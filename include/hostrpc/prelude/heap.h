// new, delete, malloc and free in device code.
#pragma once
#pragma GCC system_header

#include <new>

// clang declares the device's std::malloc and ::malloc as two functions, which tie after `using
// namespace std`. A condition that always holds makes an overload that wins.
namespace std {
__device__ static inline __attribute__((always_inline, nodebug, enable_if(true, ""))) void *malloc(
    size_t __size) {
  return ::malloc(__size);
}
__device__ static inline __attribute__((always_inline, nodebug, enable_if(true, ""))) void free(
    void *__block) {
  ::free(__block);
}
}  // namespace std
