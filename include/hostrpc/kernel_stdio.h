// The host's stdio, for kernels; see docs/nvcc.md. Each does what the C library's does.
#pragma once

#include <hostrpc/call_by_name.h>

#ifdef __CUDACC_RTC__
#define EOF (-1)
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2
#endif

namespace hostrpc {
namespace detail {

using Text = Argument<const char *>;
using Stream = Argument<FILE *>;
using Size = Argument<size_t>;
using Int = Argument<int>;

// A pack leaves no room for a Where after it.
struct FormatText {
  template <typename T>
  HOSTRPC_INLINED FormatText(const T &format, const char *file = __builtin_FILE(),
                             uint32_t line = __builtin_LINE())
      : text(format), where(file, line) {}

  Text text;
  Where where;
};

template <typename Result, typename... Arguments>
HOSTRPC_INLINED inline Result standard(const char *name, const Where &where, int *error_number,
                                       const Arguments &...arguments) {
  constexpr uint32_t kFlags = sizeof...(Arguments) << wire::kParametersShift | wire::kIsStandard;
  return call_host<Result>({where, name, nullptr, kFlags}, error_number, arguments...);
}

template <uint32_t kParameters, typename... Arguments>
HOSTRPC_INLINED inline int formatted(const char *name, const Where &where,
                                     const Arguments &...arguments) {
  constexpr uint32_t kFlags =
      kParameters << wire::kParametersShift | wire::kIsStandard | wire::kIsVariadic;
  return call_host<int>({where, name, nullptr, kFlags}, nullptr, arguments...);
}

HOSTRPC_INLINED inline size_t product(size_t size, size_t count) {
  return size == 0 || count <= ~size_t{0} / size ? size * count : ~size_t{0};
}

template <typename V, typename T = typename View<V>::Element>
HOSTRPC_INLINED inline span<T> consecutive(const V &view) {
  static_assert(View<V>::kKind != ViewKind::kMapped,
                "hostrpc: a file holds consecutive elements, which an mdspan's need not be");
  require_device_access(view);
  return {View<V>::first(view), View<V>::count(view)};
}

template <typename T>
HOSTRPC_INLINED inline Argument<T *> room(T *buffer, size_t bytes) {
  return {buffer, bytes, wire::Given::kRoom};
}

HOSTRPC_INLINED inline FILE *stream(int number) {
  return reinterpret_cast<FILE *>(device::binding().streams[number]);
}

}  // namespace detail

// As they were at hostrpc::init().
HOSTRPC_INLINED inline FILE *standard_input() { return detail::stream(0); }
HOSTRPC_INLINED inline FILE *standard_output() { return detail::stream(1); }
HOSTRPC_INLINED inline FILE *standard_error() { return detail::stream(2); }

template <typename... Values>
HOSTRPC_INLINED inline int printf(detail::FormatText format, Values... values) {
  return detail::formatted<1>("printf", format.where, format.text,
                              detail::extra_argument(values)...);
}

template <typename... Values>
HOSTRPC_INLINED inline int fprintf(FILE *file, detail::FormatText format, Values... values) {
  return detail::formatted<2>("fprintf", format.where, detail::Stream(file), format.text,
                              detail::extra_argument(values)...);
}

template <typename... Values>
HOSTRPC_INLINED inline int snprintf(char *buffer, size_t size, detail::FormatText format,
                                    Values... values) {
  return detail::formatted<3>("snprintf", format.where, detail::room(buffer, size),
                              detail::Size(size), format.text, detail::extra_argument(values)...);
}

template <typename... Places>
HOSTRPC_INLINED inline int scanf(detail::FormatText format, Places... places) {
  return detail::formatted<1>("scanf", format.where, format.text,
                              detail::extra_argument(places)...);
}

template <typename... Places>
HOSTRPC_INLINED inline int fscanf(FILE *file, detail::FormatText format, Places... places) {
  return detail::formatted<2>("fscanf", format.where, detail::Stream(file), format.text,
                              detail::extra_argument(places)...);
}

template <typename... Places>
HOSTRPC_INLINED inline int sscanf(detail::Text text, detail::FormatText format, Places... places) {
  return detail::formatted<2>("sscanf", format.where, text, format.text,
                              detail::extra_argument(places)...);
}

// A kernel has no errno, so `error_number` gets it if it is not null.
HOSTRPC_INLINED inline FILE *fopen(detail::Text path, detail::Text mode,
                                   int *error_number = nullptr,
                                   detail::Where where = detail::Where()) {
  if (error_number != nullptr) *error_number = 0;
  return detail::standard<FILE *>("fopen", where, error_number, path, mode);
}

HOSTRPC_INLINED inline size_t fwrite(const void *buffer, size_t size, size_t count, FILE *file,
                                     detail::Where where = detail::Where()) {
  const detail::Argument<const void *> bytes(buffer, detail::product(size, count),
                                             wire::Given::kIn);
  return detail::standard<size_t>("fwrite", where, nullptr, bytes, detail::Size(size),
                                  detail::Size(count), detail::Stream(file));
}

HOSTRPC_INLINED inline size_t fread(void *buffer, size_t size, size_t count, FILE *file,
                                    detail::Where where = detail::Where()) {
  return detail::standard<size_t>("fread", where, nullptr,
                                  detail::room(buffer, detail::product(size, count)),
                                  detail::Size(size), detail::Size(count), detail::Stream(file));
}

// These two return a number of elements.
template <typename V, typename T = typename detail::View<V>::Element>
HOSTRPC_INLINED inline size_t fwrite(const V &view, FILE *file,
                                     detail::Where where = detail::Where()) {
  const span<T> elements = detail::consecutive(view);
  return hostrpc::fwrite(elements.data(), sizeof(T), elements.size(), file, where);
}

template <typename V, typename T = typename detail::View<V>::Element>
HOSTRPC_INLINED inline size_t fread(const V &view, FILE *file,
                                    detail::Where where = detail::Where()) {
  const span<T> elements = detail::consecutive(view);
  return hostrpc::fread(elements.data(), sizeof(T), elements.size(), file, where);
}

HOSTRPC_INLINED inline char *fgets(char *buffer, int size, FILE *file,
                                   detail::Where where = detail::Where()) {
  return detail::standard<char *>("fgets", where, nullptr,
                                  detail::room(buffer, size > 0 ? size : 0), detail::Int(size),
                                  detail::Stream(file));
}

// NOLINTBEGIN(bugprone-macro-parentheses): these are types and parameter lists.
#define HOSTRPC_UNPACK_LIST(...) __VA_ARGS__
#define HOSTRPC_STANDARD(Result, name, parameters, arguments)                      \
  HOSTRPC_INLINED inline Result name(HOSTRPC_UNPACK_LIST parameters,               \
                                     detail::Where where = detail::Where()) {      \
    using namespace detail;                                                        \
    return standard<Result>(#name, where, nullptr, HOSTRPC_UNPACK_LIST arguments); \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
HOSTRPC_STANDARD(int, puts, (detail::Text text), (text))
HOSTRPC_STANDARD(int, fputs, (detail::Text text, FILE *file), (text, Stream(file)))
HOSTRPC_STANDARD(int, putchar, (int character), (Int(character)))
HOSTRPC_STANDARD(int, fputc, (int character, FILE *file), (Int(character), Stream(file)))
HOSTRPC_STANDARD(int, fgetc, (FILE *file), (Stream(file)))
HOSTRPC_STANDARD(int, ungetc, (int character, FILE *file), (Int(character), Stream(file)))
HOSTRPC_STANDARD(int, fflush, (FILE *file), (Stream(file)))
HOSTRPC_STANDARD(int, fclose, (FILE *file), (Stream(file)))
HOSTRPC_STANDARD(int, fseek, (FILE *file, long offset, int from), (Stream(file), Argument<long>(offset), Int(from)))
HOSTRPC_STANDARD(long, ftell, (FILE *file), (Stream(file)))
HOSTRPC_STANDARD(void, rewind, (FILE *file), (Stream(file)))
HOSTRPC_STANDARD(int, feof, (FILE *file), (Stream(file)))
HOSTRPC_STANDARD(int, ferror, (FILE *file), (Stream(file)))
HOSTRPC_STANDARD(void, clearerr, (FILE *file), (Stream(file)))
HOSTRPC_STANDARD(int, remove, (detail::Text path), (path))
HOSTRPC_STANDARD(int, rename, (detail::Text from, detail::Text to), (from, to))
HOSTRPC_STANDARD(char *, strerror, (int number), (Int(number)))
HOSTRPC_STANDARD(char *, getenv, (detail::Text name), (name))
// clang-format on

#undef HOSTRPC_STANDARD
#undef HOSTRPC_UNPACK_LIST

}  // namespace hostrpc

// nvcc refuses the host's variables in a kernel, so in its device pass their macros lead here. Host
// functions are parsed in that pass too, but not compiled.
#if defined(__CUDA_ARCH__) && (defined(__NVCC__) || defined(__CUDACC_RTC__)) && \
    !defined(HOSTRPC_NO_STREAM_MACROS)
__host__ __device__ inline FILE *&hostrpc_stream(int number) {
  return reinterpret_cast<FILE *&>(hostrpc::detail::state().binding.streams[number]);
}
#undef stdin
#undef stdout
#undef stderr
#define stdin hostrpc_stream(0)
#define stdout hostrpc_stream(1)
#define stderr hostrpc_stream(2)
#endif
