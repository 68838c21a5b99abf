// The functions that return a block of the device's heap.
#include "device-rt/libc/libc.h"
#include "device-rt/libc/text.h"

extern "C" void *malloc(size_t size);

using namespace hostrpc::device::text;

void *__hostrpc_libc_calloc(size_t count, size_t size) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes)) return nullptr;
  void *block = malloc(bytes);
  return block != nullptr ? __hostrpc_libc_memset(block, 0, bytes) : nullptr;
}

char *__hostrpc_libc_strdup(const char *text) { return __hostrpc_libc_strndup(text, kNoLimit); }

char *__hostrpc_libc_strndup(const char *text, size_t limit) {
  const size_t count = length(text, limit);
  auto *duplicate = static_cast<char *>(malloc(count + 1));
  if (duplicate != nullptr) copy(duplicate, text, count);
  return duplicate;
}

wchar_t *__hostrpc_libc_wcsdup(const wchar_t *text) {
  auto *duplicate = static_cast<wchar_t *>(malloc((length(text) + 1) * sizeof *text));
  if (duplicate != nullptr) copy(duplicate, text);
  return duplicate;
}
