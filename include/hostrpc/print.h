// std::print for kernels, with all the formatting done by the host; see docs/print.md.
//
//   hostrpc::println("thread {} has {:.2f}", threadIdx.x, value);
#pragma once

#if !defined(__cplusplus) || __cplusplus < 201703L
#error "<hostrpc/print.h> needs C++17 or later"
#endif

#ifndef __CUDACC_RTC__
#include <hostrpc/detail/print_by_call.h>
#endif
#if defined(__CUDACC__) && !defined(HOSTRPC_ORDINARY_CALLS)
#include <hostrpc/detail/print_by_site.h>
#include <hostrpc/kernel_stdio.h>  // For stdout and stderr.
#ifndef __CUDACC_RTC__
#include <hostrpc/init.h>  // For hostrpc::init() to find this file's module.
#endif
#endif

// A literal format that every compiler checks, in C++17 too.
#define HOSTRPC_FORMAT(literal)                                                \
  [] {                                                                         \
    struct Literal : ::hostrpc::formatting::LiteralFormat {                    \
      HOSTRPC_ANYWHERE static constexpr const char *text() { return literal; } \
    };                                                                         \
    return Literal();                                                          \
  }()

namespace hostrpc {
namespace formatting {

template <bool kHasNewline, typename Stream, typename... Arguments>
HOSTRPC_TRANSPARENT inline void send(Stream stream, const Format &format,
                                     const Arguments &...arguments) {
#if defined(__CUDA_ARCH__) && !defined(HOSTRPC_ORDINARY_CALLS)
  print_by_site<kHasNewline>(stream, format, arguments...);
#else
  print_by_call<kHasNewline>(stream, format, arguments...);
#endif
}

}  // namespace formatting

// The format of a function that hands its arguments on to print.
template <typename... Arguments>
using format_string = typename formatting::FormatFor<Arguments...>::Type;

// A terminated format that is not a constant. The host checks it on each call.
HOSTRPC_TRANSPARENT constexpr formatting::RuntimeFormat runtime_format(const char *text) {
  return {text};
}

// The arguments are values, as nvcc lets device code read a host constant but not refer to it.
// NOLINTBEGIN(performance-unnecessary-value-param)

template <typename... Arguments>
HOSTRPC_TRANSPARENT inline void print(format_string<Arguments...> format, Arguments... arguments) {
  formatting::send<false>(nullptr, format, arguments...);
}

template <typename... Arguments>
HOSTRPC_TRANSPARENT inline void print(FILE *stream, format_string<Arguments...> format,
                                      Arguments... arguments) {
  formatting::send<false>(stream, format, arguments...);
}

template <typename... Arguments>
HOSTRPC_TRANSPARENT inline void println(format_string<Arguments...> format,
                                        Arguments... arguments) {
  formatting::send<true>(nullptr, format, arguments...);
}

template <typename... Arguments>
HOSTRPC_TRANSPARENT inline void println(FILE *stream, format_string<Arguments...> format,
                                        Arguments... arguments) {
  formatting::send<true>(stream, format, arguments...);
}

// NOLINTEND(performance-unnecessary-value-param)

}  // namespace hostrpc
