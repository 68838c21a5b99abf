// How a consteval check makes each compiler refuse a format, and say what is wrong with it.
//
// The usual way is to fail as a constant expression. nvcc and NVRTC 13.0 do not report that of a
// constructor, but go on to make invalid code. So in their device code the check succeeds, with a
// result that they can neither compile nor explain without naming the mistake.
#pragma once

#include <hostrpc/detail/format_syntax.h>

// For a format that is not a constant, nvcc names the line only if this is a host function.
#if defined(__NVCC__) && !defined(__CUDACC_RTC__)
#define HOSTRPC_CONSTEVAL consteval
#else
#define HOSTRPC_CONSTEVAL HOSTRPC_ANYWHERE consteval
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): these are names.
namespace hostrpc::formatting {

#if defined(__CUDACC_RTC__)

// NVRTC reports the modifier only in a function that is used, and then shows only its file's name,
// which the end of this file sets to the message.
#define HOSTRPC_DECLARE(name, message) __device__ inline void name();
#define HOSTRPC_REFUSE(name, message) \
  if (mistake == Mistake::name) return name;
using Refusal = void (*)();

#elif defined(__NVCC__) && defined(__CUDA_ARCH__)

// nvcc reports a host variable's name, at the line that has its address.
#define HOSTRPC_DECLARE(name, message) \
  struct name {                        \
    static const char error[];         \
  };
#define HOSTRPC_REFUSE(name, message) \
  if (mistake == Mistake::name) return name::error;
using Refusal = const char *;

#else

#define HOSTRPC_DECLARE(name, message) HOSTRPC_ANYWHERE void name();
#define HOSTRPC_REFUSE(name, message) \
  if (mistake == Mistake::name) name();
using Refusal = const char *;

#endif

HOSTRPC_FORMAT_MISTAKES(HOSTRPC_DECLARE)

#ifdef __cpp_consteval
// The result must be part of the checked constant. It is null if there is no mistake.
HOSTRPC_CONSTEVAL Refusal refuse(Mistake mistake) {
  HOSTRPC_FORMAT_MISTAKES(HOSTRPC_REFUSE)
  return nullptr;
}
#endif

#undef HOSTRPC_REFUSE
#undef HOSTRPC_DECLARE

#ifdef __CUDACC_RTC__
#define HOSTRPC_DEFINE(name) \
  __device__ inline void name() { asm volatile("%q0" : : "r"(0)); }
#line 1 "hostrpc: the format has a '{' with no '}'"
HOSTRPC_DEFINE(brace_is_not_closed)
#line 1 "hostrpc: the format has a '}' with no '{'"
HOSTRPC_DEFINE(brace_is_not_opened)
#line 1 "hostrpc: a field is not of the form that std::format takes"
HOSTRPC_DEFINE(field_has_bad_syntax)
#line 1 "hostrpc: a number in the format does not fit an int"
HOSTRPC_DEFINE(number_is_too_large)
#line 1 "hostrpc: the format has both numbered and automatic fields"
HOSTRPC_DEFINE(numbering_is_mixed)
#line 1 "hostrpc: too few arguments for the format"
HOSTRPC_DEFINE(too_few_arguments)
#line 1 "hostrpc: a presentation type does not fit its argument's type"
HOSTRPC_DEFINE(presentation_does_not_fit_argument)
#line 1 "hostrpc: a sign, '#', '0' or 'L' does not fit its argument's type"
HOSTRPC_DEFINE(sign_or_flag_does_not_fit_argument)
#line 1 "hostrpc: a precision fits only a float, a double or a string"
HOSTRPC_DEFINE(precision_does_not_fit_argument)
#line 1 "hostrpc: a nested width or precision needs an integer of up to 64 bits"
HOSTRPC_DEFINE(nested_argument_is_not_an_integer)
#line 1 "hostrpc: a view that is a format must end at a terminator"
HOSTRPC_DEFINE(view_is_not_terminated)
#undef HOSTRPC_DEFINE
#endif

}  // namespace hostrpc::formatting
// NOLINTEND(bugprone-macro-parentheses)
