// Finds a byte, or a run of bytes.
#include "device-rt/libc/libc.h"
#include "device-rt/libc/text.h"

using namespace hostrpc::device::text;

namespace {

// Rabin-Karp: it stays linear on repetitive text, and needs no table in the thread's frame.
// `ends_at(i)` is asked about each index in turn, so a string need not be measured first.
template <typename Key, typename EndsAt>
char *find_run(const char *haystack, EndsAt ends_at, const char *needle, size_t needle_size) {
  constexpr uint32_t kRadix = 0x01000193;
  const Key key;
  uint32_t needle_hash = 0;
  uint32_t window_hash = 0;
  uint32_t leaving_weight = 1;
  for (size_t i = 0; i != needle_size; ++i) {
    if (ends_at(i)) return nullptr;
    needle_hash = needle_hash * kRadix + key(needle[i]);
    window_hash = window_hash * kRadix + key(haystack[i]);
    leaving_weight *= kRadix;
  }
  for (size_t start = 0;; ++start) {
    const char *window = haystack + start;
    if (window_hash == needle_hash && compare_arrays<Key>(window, needle, needle_size) == 0) {
      return const_cast<char *>(window);
    }
    if (ends_at(start + needle_size)) return nullptr;
    window_hash = window_hash * kRadix + key(window[needle_size]) - leaving_weight * key(*window);
  }
}

template <typename Key>
char *find_substring(const char *haystack, const char *needle) {
  const auto ends_at = [=](size_t i) { return haystack[i] == 0; };
  return find_run<Key>(haystack, ends_at, needle, length(needle));
}

}  // namespace

char *__hostrpc_libc_strchr(const char *text, int wanted) {
  return find(text, static_cast<char>(wanted));
}

char *__hostrpc_libc_strchrnul(const char *text, int wanted) {
  return find_or_end(text, static_cast<char>(wanted));
}

char *__hostrpc_libc_strrchr(const char *text, int wanted) {
  return find_last(text, static_cast<char>(wanted));
}

char *__hostrpc_libc_index(const char *text, int wanted) {
  return __hostrpc_libc_strchr(text, wanted);
}

char *__hostrpc_libc_rindex(const char *text, int wanted) {
  return __hostrpc_libc_strrchr(text, wanted);
}

char *__hostrpc_libc_strstr(const char *haystack, const char *needle) {
  return find_substring<Exact>(haystack, needle);
}

char *__hostrpc_libc_strcasestr(const char *haystack, const char *needle) {
  return find_substring<Caseless>(haystack, needle);
}

void *__hostrpc_libc_memchr(const void *bytes, int wanted, size_t size) {
  return find_in_array(static_cast<const char *>(bytes), static_cast<char>(wanted), size);
}

void *__hostrpc_libc_memrchr(const void *bytes, int wanted, size_t size) {
  const auto *first = static_cast<const char *>(bytes);
  for (const char *at = first + size; at != first;) {
    if (*--at == static_cast<char>(wanted)) return const_cast<char *>(at);
  }
  return nullptr;
}

void *__hostrpc_libc_rawmemchr(const void *bytes, int wanted) {
  return __hostrpc_libc_memchr(bytes, wanted, kNoLimit);
}

void *__hostrpc_libc_memmem(const void *haystack, size_t haystack_size, const void *needle,
                            size_t needle_size) {
  const auto ends_at = [=](size_t i) { return i == haystack_size; };
  return find_run<Exact>(static_cast<const char *>(haystack), ends_at,
                         static_cast<const char *>(needle), needle_size);
}
