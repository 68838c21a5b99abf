// The functions on wide strings and arrays.
#include "device-rt/libc/libc.h"
#include "device-rt/libc/text.h"

using namespace hostrpc::device::text;

size_t __hostrpc_libc_wcslen(const wchar_t *text) { return length(text); }

size_t __hostrpc_libc_wcsnlen(const wchar_t *text, size_t limit) { return length(text, limit); }

int __hostrpc_libc_wcscmp(const wchar_t *left, const wchar_t *right) {
  return compare(left, right);
}

int __hostrpc_libc_wcsncmp(const wchar_t *left, const wchar_t *right, size_t limit) {
  return compare(left, right, limit);
}

wchar_t *__hostrpc_libc_wcscpy(wchar_t *to, const wchar_t *from) {
  copy(to, from);
  return to;
}

wchar_t *__hostrpc_libc_wcsncpy(wchar_t *to, const wchar_t *from, size_t count) {
  copy_padded(to, from, count);
  return to;
}

wchar_t *__hostrpc_libc_wcscat(wchar_t *to, const wchar_t *from) {
  copy(to + length(to), from);
  return to;
}

wchar_t *__hostrpc_libc_wcschr(const wchar_t *text, wchar_t wanted) { return find(text, wanted); }

wchar_t *__hostrpc_libc_wcsrchr(const wchar_t *text, wchar_t wanted) {
  return find_last(text, wanted);
}

int __hostrpc_libc_wmemcmp(const wchar_t *left, const wchar_t *right, size_t count) {
  return compare_arrays(left, right, count);
}

wchar_t *__hostrpc_libc_wmemchr(const wchar_t *array, wchar_t wanted, size_t count) {
  return find_in_array(array, wanted, count);
}

wchar_t *__hostrpc_libc_wmemcpy(wchar_t *to, const wchar_t *from, size_t count) {
  return static_cast<wchar_t *>(__hostrpc_libc_memcpy(to, from, count * sizeof(wchar_t)));
}

wchar_t *__hostrpc_libc_wmemmove(wchar_t *to, const wchar_t *from, size_t count) {
  return static_cast<wchar_t *>(__hostrpc_libc_memmove(to, from, count * sizeof(wchar_t)));
}

wchar_t *__hostrpc_libc_wmemset(wchar_t *to, wchar_t value, size_t count) {
  for (size_t i = 0; i != count; ++i) to[i] = value;
  return to;
}
