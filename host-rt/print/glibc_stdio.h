// glibc's own printing functions, whatever else the program has under their names.
#pragma once

#include <cstdarg>
#include <cstdio>

#include "host-rt/base/loader.h"

namespace hostrpc::print {

struct GlibcStdio : VendorTable {
  int (*printf)(const char *, ...) = if_present("printf");
  int (*fprintf)(FILE *, const char *, ...) = if_present("fprintf");
  int (*vprintf)(const char *, va_list) = if_present("vprintf");
  int (*vfprintf)(FILE *, const char *, va_list) = if_present("vfprintf");
  int (*printf_chk)(int, const char *, ...) = if_present("__printf_chk");
  int (*fprintf_chk)(FILE *, int, const char *, ...) = if_present("__fprintf_chk");
  int (*vprintf_chk)(int, const char *, va_list) = if_present("__vprintf_chk");
  int (*vfprintf_chk)(FILE *, int, const char *, va_list) = if_present("__vfprintf_chk");
  int (*puts)(const char *) = if_present("puts");
  int (*fputs)(const char *, FILE *) = if_present("fputs");
  int (*putchar)(int) = if_present("putchar");
  int (*fputc)(int, FILE *) = if_present("fputc");
  int (*putc)(int, FILE *) = if_present("putc");
  size_t (*fwrite)(const void *, size_t, size_t, FILE *) = if_present("fwrite");
  int (*vsnprintf)(char *, size_t, const char *, va_list) = if_present("vsnprintf");
};

// This is filled in when libhostrpc is loaded, as a service thread cannot take the loader's lock.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): only the loader is called.
inline const GlibcStdio glibc_stdio{{SharedLibrary::if_loaded("libc.so.6")}};

}  // namespace hostrpc::print
