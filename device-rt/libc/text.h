// The loops that the narrow and wide functions share. They read one character at a time, since a
// wider load could pass the end of the object.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "device-rt/libc/ascii.h"

namespace hostrpc::device::text {

inline constexpr size_t kNoLimit = SIZE_MAX;

// These two give the value by which a character is compared.
struct Exact {
  int operator()(char c) const { return static_cast<unsigned char>(c); }
  int operator()(wchar_t c) const { return c; }
};

struct Caseless {
  int operator()(char c) const { return ascii::to_lower(Exact{}(c)); }
};

template <typename Char>
int order(int left, int right) {
  if constexpr (sizeof(Char) == 1) return left - right;
  return left < right ? -1 : 1;  // The difference of wide characters can overflow.
}

template <typename Char>
size_t length(const Char *text, size_t limit = kNoLimit) {
  size_t count = 0;
  while (count != limit && text[count] != 0) ++count;
  return count;
}

template <typename Key = Exact, typename Char>
int compare(const Char *left, const Char *right, size_t limit = kNoLimit) {
  for (size_t i = 0; i != limit; ++i) {
    const int left_key = Key{}(left[i]);
    const int right_key = Key{}(right[i]);
    if (left_key != right_key) return order<Char>(left_key, right_key);
    if (left_key == 0) break;
  }
  return 0;
}

template <typename Key = Exact, typename Char>
int compare_arrays(const Char *left, const Char *right, size_t count) {
  for (size_t i = 0; i != count; ++i) {
    const int left_key = Key{}(left[i]);
    const int right_key = Key{}(right[i]);
    if (left_key != right_key) return order<Char>(left_key, right_key);
  }
  return 0;
}

// Returns the end of the copy.
template <typename Char>
Char *copy_unterminated(Char *to, const Char *from, size_t limit) {
  for (; limit != 0 && *from != 0; --limit) *to++ = *from++;
  return to;
}

// Returns the address of the copy's terminator.
template <typename Char>
Char *copy(Char *to, const Char *from, size_t limit = kNoLimit) {
  Char *end = copy_unterminated(to, from, limit);
  *end = 0;
  return end;
}

// Writes exactly `count` characters, and returns where the padding starts.
template <typename Char>
Char *copy_padded(Char *to, const Char *from, size_t count) {
  Char *end = copy_unterminated(to, from, count);
  for (Char *padding = end; padding != to + count; ++padding) *padding = 0;
  return end;
}

template <typename Char>
Char *find_or_end(const Char *text, Char wanted) {
  while (*text != wanted && *text != 0) ++text;
  return const_cast<Char *>(text);
}

template <typename Char>
Char *find(const Char *text, Char wanted) {
  Char *found = find_or_end(text, wanted);
  return *found == wanted ? found : nullptr;
}

template <typename Char>
Char *find_last(const Char *text, Char wanted) {
  const Char *found = nullptr;
  do {
    if (*text == wanted) found = text;
  } while (*text++ != 0);
  return const_cast<Char *>(found);
}

template <typename Char>
Char *find_in_array(const Char *array, Char wanted, size_t count) {
  for (; count != 0; --count, ++array) {
    if (*array == wanted) return const_cast<Char *>(array);
  }
  return nullptr;
}

}  // namespace hostrpc::device::text
