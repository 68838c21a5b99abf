// What hostrpc::print can show, for any compiler and either side.
#pragma once

#include <hostrpc/print.h>

// NVRTC has no string_view of its own.
struct Letters {
  using traits_type = void;
  using value_type = char;

  HOSTRPC_ANYWHERE const char *data() const { return first; }
  HOSTRPC_ANYWHERE size_t size() const { return count; }

  const char *first;
  size_t count;
};

constexpr int kHostConstant = 42;

template <typename... Arguments>
HOSTRPC_ANYWHERE void log_to(FILE *file, hostrpc::format_string<Arguments...> format,
                             const Arguments &...arguments) {
  hostrpc::println(file, format, arguments...);
}

HOSTRPC_ANYWHERE inline void print_integers(FILE *file) {
  hostrpc::println(file, "{} {} {} {} {} {} {}", true, 'x', static_cast<signed char>(-1),
                   static_cast<unsigned char>(200), short{-3}, 4'000'000'000U, kHostConstant);
  hostrpc::println(file, "{} {} {} {:#x}", -0x7FFF'FFFF'FFFF'FFFFLL - 1, ~0ULL,
                   -(__int128_t{1} << 100), ~__uint128_t{0});
  hostrpc::println(file, "{0:+} {0: } {0:#b} {0:#o} {0:#06X} {0:<06}| {0:3c} {1:#o} {2:#06x}", 74,
                   0, -10);
  hostrpc::println(file, "{0:d} {0:6}| {1:#x} {1:3}| {2:d} {3:?}", true, 'A', '\xFF', '\'');
  hostrpc::println(file, "{} {:>6} {:06P}", nullptr, reinterpret_cast<void *>(0xAB),
                   reinterpret_cast<const void *>(0xAB));
}

HOSTRPC_ANYWHERE inline void print_reals(FILE *file, double zero) {
  hostrpc::println(file, "{} {} {} {} {} {} {:#}", 0.1F, double{0.1F}, 1e5, 123456.0, 1e-4, -zero,
                   1.0);
  hostrpc::println(file, "{0:.2f} {0:e} {0:.3} {0:#.8G} {0:+010.1f} {0:a} {0:.1A}", 1234.5);
  hostrpc::println(file, "{0:06} {0:+F} {1:<6}| {2:#.0e}", 1 / zero, -1 / zero, 5.0F);
  hostrpc::println(file, "{:#g} {:#g} {:#.2g}", 9e5, 0.69865, 1e-5);
  hostrpc::println(file, "{:*^{}.{}f} {:{}}|", 2.5F, 9, size_t{2}, 7, 0);
}

HOSTRPC_ANYWHERE inline void print_strings(FILE *file) {
  char local[] = "local";
  const Letters part{local + 1, 3};
  hostrpc::println(file, "{} {:>7} {:.2} {:-<5} {{{}}}", "literal", local, &local[2], part,
                   Letters{});
  hostrpc::println(file, "{:é^8} {:.3} {:?} {:?}", "日本", "日本", "é\t\"\x01\xFF",
                   Letters{"a\0b", 3});
  hostrpc::println(file, "{5}{4}{3}{2}{1}{0}", part, Letters{"|", 1}, 1, Letters{local, 1}, local,
                   part, part, Letters{});
  hostrpc::print(file, "no");
  hostrpc::print(file, "");
  hostrpc::println(file, " newline, 100%d");
}

HOSTRPC_ANYWHERE inline void print_formats(FILE *file) {
  log_to(file, "{} {}", "forwarded", 1);
  hostrpc::println(file, HOSTRPC_FORMAT("{:02} by macro"), 2);
  char format[] = "{:?} ";
  for (const char *base = "xo"; *base != '\0'; ++base) {
    format[2] = *base;
    hostrpc::print(file, hostrpc::runtime_format(format), 255);
  }
  for (const char *base = "bd"; *base != '\0'; ++base) {
    format[2] = *base;
#ifdef __cpp_consteval
    hostrpc::print(file, hostrpc::runtime_format(format), 5);
#else
    // This passes for a literal, and the host must not keep its first text.
    hostrpc::print(file, static_cast<const char (&)[sizeof format]>(format), 5);
#endif
  }
  hostrpc::println(file, "");
}

HOSTRPC_ANYWHERE inline void print_all(FILE *file, double zero) {
  print_integers(file);
  print_reals(file, zero);
  print_strings(file);
  print_formats(file);
}
