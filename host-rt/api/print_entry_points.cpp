#include "host-rt/api/print_entry_points.h"

#include <hostrpc/detail/print_layout.h>

#include <cstdarg>

#include "host-rt/formatting/print_call.h"

namespace hostrpc::formatting {
namespace {

Value take_value(Type type, const iovec *&views, va_list words) {
  if (type == Type::kString) return {va_arg(words, const char *)};
  if (type != Type::kView)
    return {nullptr, va_arg(words, uint64_t), is_128_bits(type) ? va_arg(words, uint64_t) : 0};
  const iovec &view = *views++;
  return {static_cast<const char *>(view.iov_base), view.iov_len};
}

void print_arguments(uint32_t line, const char *file, FILE *stream, const char *format,
                     const iovec *views, const char *types, va_list words) {
  PrintCall call;
  for (const char *at = types + 1; *at != '\0';) {
    const auto type = static_cast<Type>(*at);
    call.add(type, take_value(type, views, words));
    at += 1 + std::string_view(conversions_of(type)).size();
  }
  call.write(stream, format, types[0] == kEndsLine, file, line);
}

}  // namespace
}  // namespace hostrpc::formatting

void hostrpc_print_words(uint32_t line, const char *file, FILE *stream, const char *format,
                         const char *types, ...) {
  va_list words;
  va_start(words, types);
  const iovec none{};
  hostrpc::formatting::print_arguments(line, file, stream, format, &none, types, words);
  va_end(words);
}

void hostrpc_print_views(uint32_t line, const char *file, FILE *stream, const char *format,
                         const char *a, size_t a_size, const char *b, size_t b_size, const char *c,
                         size_t c_size, const char *d, size_t d_size, const char *types, ...) {
  const iovec views[] = {{const_cast<char *>(a), a_size},
                         {const_cast<char *>(b), b_size},
                         {const_cast<char *>(c), c_size},
                         {const_cast<char *>(d), d_size}};
  va_list words;
  va_start(words, types);
  hostrpc::formatting::print_arguments(line, file, stream, format, views, types, words);
  va_end(words);
}

void hostrpc_print_list(uint32_t line, const char *file, FILE *stream, const char *format,
                        const iovec *views, size_t /*count*/, const char *types, ...) {
  va_list words;
  va_start(words, types);
  hostrpc::formatting::print_arguments(line, file, stream, format, views, types, words);
  va_end(words);
}
