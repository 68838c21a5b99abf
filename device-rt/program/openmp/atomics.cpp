// The atomic operations that a GPU has no instruction for.
#include <string.h>

#include "device-rt/program/library.h"

using hostrpc::program::LibraryLock;

extern "C" {

// The link calls this for an addend so small that subnormal numbers matter. Most are 0.
float __hostrpc_team_add_tiny(uint32_t *object, float addend) {
  for (uint32_t old = __atomic_load_n(object, __ATOMIC_RELAXED);;) {
    const auto sum = __builtin_bit_cast(uint32_t, __builtin_bit_cast(float, old) + addend);
    if (sum == old ||
        __atomic_compare_exchange_n(object, &old, sum, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
      return __builtin_bit_cast(float, old);
  }
}

// clang calls libatomic for a type such as a complex number. On the host, every retry of a
// contended update would be a round trip.
void __hostrpc_in_team___atomic_load(size_t size, const void *object, void *value) {
  const LibraryLock lock;
  memcpy(value, object, size);
}

void __hostrpc_in_team___atomic_store(size_t size, void *object, const void *value) {
  const LibraryLock lock;
  memcpy(object, value, size);
}

bool __hostrpc_in_team___atomic_compare_exchange(size_t size, void *object, void *expected,
                                                 const void *value) {
  const LibraryLock lock;
  const bool is_expected = memcmp(object, expected, size) == 0;
  is_expected ? memcpy(object, value, size) : memcpy(expected, object, size);
  return is_expected;
}
}
