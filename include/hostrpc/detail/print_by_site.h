// hostrpc::print in a module without the pass. The format and the types are in the description of
// the call site, so only the site's first call sends them.
#pragma once

#include <hostrpc/detail/format_string.h>
#include <hostrpc/detail/site.h>

#ifndef __CUDACC_RTC__
#include <string>
#include <string_view>
#endif

// Defined nowhere, so that a kernel which reaches one is refused with its name.
extern "C" __device__ void hostrpc_print_takes_no_std_string_in_a_kernel();
extern "C" __device__ void hostrpc_print_of_std_string_view_needs_expt_relaxed_constexpr();

namespace hostrpc::formatting {

// nvcc compiles print for the device even if only host code calls it. So the standard library's
// strings, which host code prints, must not be an error until a kernel is known to use them.
template <typename T>
HOSTRPC_INLINED inline void require_readable(const T &view) {
  detail::require_device_access(view);
}
#if defined(__NVCC__) && !defined(__CUDACC_RTC__)
template <typename Allocator>
HOSTRPC_INLINED inline void require_readable(
    const std::basic_string<char, std::char_traits<char>, Allocator> & /*unused*/) {
  hostrpc_print_takes_no_std_string_in_a_kernel();
}
#ifndef __CUDACC_RELAXED_CONSTEXPR__
HOSTRPC_INLINED inline void require_readable(const std::string_view & /*unused*/) {
  hostrpc_print_of_std_string_view_needs_expt_relaxed_constexpr();
}
#endif
#endif

template <typename T>
HOSTRPC_INLINED inline auto site_argument(const T &argument) {
  constexpr Type kType = kTypeOf<T>;
  // This comes first, as nvcc drops all code after a call of a host function.
  if constexpr (kType == Type::kView) require_readable(argument);
  const Value value = value_of(argument);
  if constexpr (kType == Type::kString) {
    return detail::Argument<const char *>(value.text);
  } else if constexpr (kType == Type::kView) {
    return detail::Argument<const char *>(value.text, value.word, wire::Given::kIn);
  } else {
    constexpr uint8_t kWords = is_128_bits(kType) ? 2 : 1;
    detail::Words<kWords, false> words{{wire::TypeKind::kPrinted, static_cast<uint32_t>(kType),
                                        false, false, wire::Given::kValue, kWords},
                                       {value.word}};
    if constexpr (kWords == 2) words.words[1] = value.high_word;
    return words;
  }
}

template <typename... Arguments>
HOSTRPC_INLINED inline void call_site(const Format &format, uint32_t flags, uint32_t parameters,
                                      const Arguments &...arguments) {
  const detail::Site site{
      detail::Where(format.file, format.line), format.is_identified ? format.text : "", nullptr,
      flags | wire::kIsStandard | wire::kIsPrint | parameters << wire::kParametersShift};
  detail::SiteKey key;
  key.add(format.digest);
  const uint32_t call_no =
      detail::number_of(key, site, detail::result_operand<void>(), arguments...);
  detail::deliver(call_no, true, nullptr, arguments...);
}

// A Stream of nullptr_t stands for stdout.
template <bool kHasNewline, typename Stream, typename... Arguments>
HOSTRPC_INLINED inline void print_by_site([[maybe_unused]] Stream stream, const Format &format,
                                          const Arguments &...arguments) {
  constexpr uint32_t kFlags = kHasNewline ? uint32_t{wire::kEndsLine} : 0;
  const detail::Argument<const char *> text(format.text);
  if constexpr (detail::kSame<Stream, FILE *>) {
    const detail::Argument<FILE *> file(stream);
    format.is_identified ? call_site(format, kFlags, 1, file, site_argument(arguments)...)
                         : call_site(format, kFlags, 2, file, text, site_argument(arguments)...);
  } else {
    format.is_identified ? call_site(format, kFlags, 0, site_argument(arguments)...)
                         : call_site(format, kFlags, 1, text, site_argument(arguments)...);
  }
}

}  // namespace hostrpc::formatting
