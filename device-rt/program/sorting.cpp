// Sorting and searching. Each makes the comparisons that glibc's makes, in the same order, so that
// equal items end up where a native build has them.
#include <string.h>

#include "device-rt/program/library.h"

namespace {

using Compare = int (*)(const void *, const void *);

template <typename Unit>
void copy_units(char *to, const char *from, size_t bytes) {
  using Any [[gnu::may_alias]] = Unit;
  for (size_t at = 0; at < bytes; at += sizeof(Unit))
    *reinterpret_cast<Any *>(to + at) = *reinterpret_cast<const Any *>(from + at);
}

struct Items {
  size_t size;
  uintptr_t address_bits;  // Of the array and the size together.
  char *spare;

  void copy(char *to, const char *from, size_t bytes) const {
    if (address_bits % sizeof(uint64_t) == 0) return copy_units<uint64_t>(to, from, bytes);
    if (address_bits % sizeof(uint32_t) == 0) return copy_units<uint32_t>(to, from, bytes);
    copy_units<char>(to, from, bytes);
  }
};

template <typename Order>
void merge(const Items &items, char *begin, char *middle, const char *end, Order order) {
  char *left = begin;
  char *right = middle;
  char *out = items.spare;
  for (; left != middle && right != end; out += items.size) {
    const bool takes_left = order(left, right) <= 0;
    items.copy(out, takes_left ? left : right, items.size);
    left += takes_left ? items.size : 0;
    right += takes_left ? 0 : items.size;
  }
  items.copy(out, left, middle - left);
  items.copy(begin, items.spare, right - begin);
}

template <typename Order>
void merge_sort(const Items &items, char *begin, size_t count, Order order) {
  char *middle = begin + count / 2 * items.size;
  if (count / 2 > 1) merge_sort(items, begin, count / 2, order);
  if (count - count / 2 > 1) merge_sort(items, middle, count - count / 2, order);
  merge(items, begin, middle, begin + count * items.size, order);
}

template <typename Order>
void sort(void *base, size_t count, size_t size, Order order) {
  if (count < 2 || size == 0) return;
  auto *spare = static_cast<char *>(HOSTRPC_C(malloc)(count * size));
  if (spare == nullptr) {
    hostrpc::program::fail("qsort needs room in the heap for a copy of its array");
  }
  merge_sort({size, reinterpret_cast<uintptr_t>(base) | size, spare}, static_cast<char *>(base),
             count, order);
  HOSTRPC_C(free)(spare);
}

}  // namespace

extern "C" {

void HOSTRPC_C(qsort)(void *base, size_t count, size_t size, Compare compare) {
  sort(base, count, size, compare);
}

void HOSTRPC_C(qsort_r)(void *base, size_t count, size_t size,
                        int (*compare)(const void *, const void *, void *), void *context) {
  sort(base, count, size,
       [=](const void *left, const void *right) { return compare(left, right, context); });
}

void *HOSTRPC_C(bsearch)(const void *key, char *base, size_t count, size_t size, Compare compare) {
  for (size_t low = 0, high = count; low < high;) {
    const size_t middle = (low + high) / 2;
    const int order = compare(key, base + middle * size);
    if (order == 0) return base + middle * size;
    low = order > 0 ? middle + 1 : low;
    high = order < 0 ? middle : high;
  }
  return nullptr;
}

void *HOSTRPC_C(lfind)(const void *key, char *base, const size_t *count, size_t size,
                       Compare compare) {
  for (char *item = base; item != base + *count * size; item += size) {
    if (compare(key, item) == 0) return item;
  }
  return nullptr;
}

void *HOSTRPC_C(lsearch)(const void *key, char *base, size_t *count, size_t size, Compare compare) {
  void *found = HOSTRPC_C(lfind)(key, base, count, size, compare);
  return found != nullptr ? found : memcpy(base + (*count)++ * size, key, size);
}
}
