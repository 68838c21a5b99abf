// What the hooks do around a CUDA runtime call. The static CUDA runtime cannot be preloaded over,
// so the hooks are linked into each program and library.
#pragma once

#include <hostrpc/allocations.h>
#include <hostrpc/image.h>

namespace hostrpc::hooks {

constexpr int kSuccess = 0;

struct Dim3 {
  unsigned x, y, z;
};

[[gnu::visibility("hidden")]] int current_device();

template <typename... Args>
int wait(int (*real)(Args...), Args... args) {
  return real(args...);
}

template <typename... Args>
int launch(int (*real)(Args...), Args... args) {
  __hostrpc_before_launch();
  return real(args...);
}

template <typename... Rest>
int allocate(int (*real)(void **, size_t, Rest...), void **base, size_t size, Rest... rest) {
  const int status = real(base, size, rest...);
  if (status == kSuccess) __hostrpc_allocated(*base, size, current_device());
  return status;
}

template <typename Real>
int allocate_rows(Real real, void **base, size_t *pitch, size_t width, size_t rows) {
  const int status = real(base, pitch, width, rows);
  if (status == kSuccess) __hostrpc_allocated(*base, *pitch * rows, current_device());
  return status;
}

template <typename Real>
int adopt(Real real, void *base, size_t size, unsigned flags) {
  const int status = real(base, size, flags);
  if (status == kSuccess) __hostrpc_allocated(base, size, current_device());
  return status;
}

template <typename Real>
int release(Real real, void *base) {
  const uint64_t serial = __hostrpc_allocation_serial(base);
  const int status = real(base);
  if (status == kSuccess) __hostrpc_freed(base, serial);
  return status;
}

template <typename Real>
int reset(Real real) {
  const int device = current_device();
  const int status = real();
  if (status == kSuccess) __hostrpc_device_reset(device);
  return status;
}

}  // namespace hostrpc::hooks

#define HOSTRPC_CALL_WITH(real, ...) (real __VA_OPT__(, ) __VA_ARGS__)
#define HOSTRPC_UNPACK(...) __VA_ARGS__
// NOLINTBEGIN(bugprone-macro-parentheses): these are parameter lists.
#define HOOK(kind, name, parameters, arguments)                                             \
  using hostrpc::hooks::Dim3;                                                               \
  extern "C" int __real_##name parameters;                                                  \
  extern "C" int __wrap_##name parameters {                                                 \
    __hostrpc_before_wait(#name);                                                           \
    return hostrpc::hooks::kind HOSTRPC_CALL_WITH(__real_##name, HOSTRPC_UNPACK arguments); \
  }
// NOLINTEND(bugprone-macro-parentheses)
