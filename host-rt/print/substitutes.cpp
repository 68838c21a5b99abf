// The functions that host wrappers call in place of glibc's printing functions.
#include <hostrpc/abi.h>

#include "host-rt/print/glibc_stdio.h"
#include "host-rt/print/printer.h"

namespace hostrpc::print {
namespace {

// What fortification checks, %n and numbered arguments, is left to glibc in any case. Without
// fortification `flag` is 0.
int vfprintf_chk_substitute(FILE *stream, int flag, const char *format, va_list values) {
  va_list copy;
  va_copy(copy, values);
  const int size = Printer::current().print(stream, format, copy);
  va_end(copy);
  return size >= 0 ? size : glibc_stdio.vfprintf_chk(stream, flag, format, values);
}

int vprintf_chk_substitute(int flag, const char *format, va_list values) {
  return vfprintf_chk_substitute(stdout, flag, format, values);
}

int vfprintf_substitute(FILE *stream, const char *format, va_list values) {
  return vfprintf_chk_substitute(stream, 0, format, values);
}

int vprintf_substitute(const char *format, va_list values) {
  return vfprintf_chk_substitute(stdout, 0, format, values);
}

// This starts the list again for glibc, as a copy would have to wait for the stores of va_start.
#define HOSTRPC_RETURN_PRINTED(stream, flag)                     \
  va_list values;                                                \
  va_start(values, format);                                      \
  int size = Printer::current().print(stream, format, values);   \
  va_end(values);                                                \
  if (size >= 0) return size;                                    \
  va_start(values, format);                                      \
  size = glibc_stdio.vfprintf_chk(stream, flag, format, values); \
  va_end(values);                                                \
  return size

int printf_substitute(const char *format, ...) { HOSTRPC_RETURN_PRINTED(stdout, 0); }
int fprintf_substitute(FILE *stream, const char *format, ...) { HOSTRPC_RETURN_PRINTED(stream, 0); }
int printf_chk_substitute(int flag, const char *format, ...) {
  HOSTRPC_RETURN_PRINTED(stdout, flag);
}
int fprintf_chk_substitute(FILE *stream, int flag, const char *format, ...) {
  HOSTRPC_RETURN_PRINTED(stream, flag);
}

#undef HOSTRPC_RETURN_PRINTED

int puts_substitute(const char *text) {
  const std::string_view line = text;
  return Printer::current().put(stdout, line, true, 1) ? static_cast<int>(line.size()) + 1
                                                       : glibc_stdio.puts(text);
}

int fputs_substitute(const char *text, FILE *stream) {
  return Printer::current().put(stream, text, false, 1) ? 1 : glibc_stdio.fputs(text, stream);
}

int fputc_substitute(int character, FILE *stream) {
  const auto byte = static_cast<char>(character);
  return Printer::current().put(stream, {&byte, 1}, false, 0)
             ? static_cast<unsigned char>(byte)
             : glibc_stdio.fputc(character, stream);
}

int putchar_substitute(int character) { return fputc_substitute(character, stdout); }

size_t fwrite_substitute(const void *bytes, size_t size, size_t count, FILE *stream) {
  // glibc does not look at the stream if there is nothing to write.
  const bool is_written =
      size * count != 0 &&
      Printer::current().write(stream, {static_cast<const char *>(bytes), size * count});
  return is_written ? count : glibc_stdio.fwrite(bytes, size, count, stream);
}

}  // namespace
}  // namespace hostrpc::print

void *__hostrpc_substitute_for(void *function) {
  using namespace hostrpc::print;
  const auto is = [&]<typename Function>(Function *original, Function *substitute) {
    if (function != reinterpret_cast<void *>(original)) return false;
    function = reinterpret_cast<void *>(substitute);
    return true;
  };
  const GlibcStdio &own = glibc_stdio;
  (void)(is(own.printf, printf_substitute) || is(own.fprintf, fprintf_substitute) ||
         is(own.puts, puts_substitute) || is(own.fputs, fputs_substitute) ||
         is(own.putchar, putchar_substitute) || is(own.fputc, fputc_substitute) ||
         is(own.putc, fputc_substitute) || is(own.fwrite, fwrite_substitute) ||
         is(own.vprintf, vprintf_substitute) || is(own.vfprintf, vfprintf_substitute) ||
         is(own.printf_chk, printf_chk_substitute) || is(own.fprintf_chk, fprintf_chk_substitute) ||
         is(own.vprintf_chk, vprintf_chk_substitute) ||
         is(own.vfprintf_chk, vfprintf_chk_substitute));
  return function;
}
