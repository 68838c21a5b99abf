// Makes and hashes values in the same way on both sides.
#pragma once

#include <cstddef>
#include <cstdint>

#define BOTH __host__ __device__
#define OUT_OF_LINE __attribute__((noinline))

using Byte = unsigned char;
using Int128 = __int128;
using Uint128 = unsigned __int128;
using ComplexFloat = _Complex float;
using ComplexDouble = _Complex double;
enum class Tiny : int8_t {};
enum class Wide : uint64_t {};
enum Plain : uint16_t {};

struct Triple {
  Byte bytes[3];
};

class Random {
 public:
  BOTH explicit Random(uint64_t seed) : state_(seed) {}

  BOTH OUT_OF_LINE uint64_t bits() {
    uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
  }

  template <class T>
  BOTH OUT_OF_LINE T next() {
    const uint64_t words[2] = {bits(), bits()};
    if constexpr (__is_same(T, bool)) return words[0] & 1;
    T value;
    __builtin_memcpy(&value, words, sizeof value);
    return value;
  }

  BOTH OUT_OF_LINE void fill(void *bytes, size_t size) {
    for (size_t i = 0; i < size; ++i) static_cast<Byte *>(bytes)[i] = bits();
  }

  // With no zero, a string ends only where its case puts a terminator.
  BOTH OUT_OF_LINE void fill_text(void *bytes, size_t size) {
    for (size_t i = 0; i < size; ++i) static_cast<Byte *>(bytes)[i] = 1 + bits() % 255;
  }

 private:
  uint64_t state_;
};

struct Hash {
  BOTH OUT_OF_LINE void add_bytes(const void *bytes, size_t size) {
    value += size;
    for (size_t i = 0; i < size; ++i) {
      value = (value ^ static_cast<const Byte *>(bytes)[i]) * 0x100000001b3;
    }
  }

  // By value, as no reference binds to a bit field or a packed member.
  template <class T>
  BOTH OUT_OF_LINE void add(T scalar) {
    add_bytes(&scalar, sizeof scalar);
  }

  uint64_t value = 0xcbf29ce484222325;
};

BOTH OUT_OF_LINE inline void put(Byte *to, const char *from, size_t size) {
  for (size_t i = 0; i < size; ++i) to[i] = from[i];
}
