// __builtin_X acts as the C library's X does, in order with it.
// flags: -D_GLIBCXX_ASSERTIONS
#include <array>
#include <cstdarg>
#include <cstdio>
#include <string_view>

#include "parts/require.h"

__device__ void say(const char *format, ...) {
  va_list values;
  va_start(values, format);
  vprintf(format, values);
  va_end(values);
  va_start(values, format);
  __builtin_vprintf(format, values);
  va_end(values);
}

template <typename T>
__host__ __device__ int show(T value) {
  return __builtin_printf("show %d\n", static_cast<int>(value));
}

constexpr size_t length_of(const char *text) { return __builtin_strlen(text); }
static_assert(length_of("four") == 4);

__global__ void work(int n, double x) {
  printf("printf\n");
  __builtin_printf("builtin %d %zu %s\n", n, sizeof n, n > 1 ? "many" : "one");
  std::printf("std %d\n", show(x));
  say("list %d %g\n", n, x);

  char text[16];
  const int wanted = __builtin_snprintf(text, n + 4, "%d apples", n);
  __builtin_fprintf(stdout, "%s, %d, %zu\n", text, wanted, length_of(text));
  __builtin___snprintf_chk(text, sizeof text, 0, sizeof text, "%s %d", "checked", n);
  __builtin___strcat_chk(text, "!", sizeof text);
  char *copy = __builtin_strdup(text);
  __builtin___printf_chk(1, "%s %d\n", __builtin_strchr(copy, ' ') + 1,
                         __builtin_strcmp(copy, text));
  __builtin_free(copy);

  const std::array<int, 3> values{4, 5, 6};
  printf("%d %c %.3f %.3f\n", values[n], std::string_view(text)[n], __builtin_tgamma(x + 1.5),
         __builtin_pow(x, n));
}

__host__ __device__ void format_list(char *text, bool is_checked, const char *format, ...) {
  va_list values;
  va_start(values, format);
  is_checked ? __builtin___vsnprintf_chk(text, 32, 0, 32, format, values)
             : __builtin_vsnprintf(text, 32, format, values);
  va_end(values);
}

// `size` is 32, which the optimiser does not know.
__host__ __device__ __noinline__ void use_the_rest(const char *word, const wchar_t *wide,
                                                   size_t size) {
  char text[32], other[32];
  __builtin_strncat(__builtin_strcat(__builtin_strcpy(text, word), word), word, 2);
  *__builtin_stpcpy(__builtin_strncpy(other, word, size), "ab") = 'C';
  __builtin_fprintf(stdout, "%s %s %s %s %s %s %zu %zu\n", text, other,
                    __builtin_strrchr(text, 'p'), __builtin_strstr(text, "eA"),
                    __builtin_strpbrk(text, "el"), __builtin_rindex(text, 'l'),
                    __builtin_strspn(text, "pA"), __builtin_strcspn(text, "e"));
  __builtin_printf("%d %d %d %d %zu\n", __builtin_strncasecmp(text, "apple", size / 8) == 0,
                   __builtin_memcmp(text, other, size / 8) < 0,
                   __builtin_strncmp(text, word, 5) == 0,
                   __builtin_wmemcmp(wide, L"wine", size / 8) < 0, __builtin_wcslen(wide));
  int number = 0;
  __builtin___sprintf_chk(text, 0, size, "%zu %s", size, word);
  const int fields = __builtin_sscanf(text, "%d %3s", &number, other);
  __builtin___memcpy_chk(text, other, size / 16, size);
  __builtin___memset_chk(other, '-', size / 16, size);
  __builtin___fprintf_chk(stdout, 1, "%d %d %s %s\n", fields, number, text, other);
  format_list(text, false, "%s %zu", word, size);
  format_list(other, true, "%s %g", text, 0.5);
  char *block = static_cast<char *>(__builtin_calloc(2, size));
  __builtin_printf("%s\n", __builtin___strcpy_chk(block, other, 2 * size));
  __builtin_free(block);
}

__global__ void use_the_rest_on_device(size_t size) { use_the_rest("Apple", L"wide", size); }

int main() {
  use_the_rest("Apple", L"wide", 32);
  use_the_rest_on_device<<<1, 1>>>(32);
  REQUIRE_CUDA(cudaDeviceSynchronize());
  show(1);
  work<<<1, 1>>>(2, 2.5);
  REQUIRE_CUDA(cudaDeviceSynchronize());
}
