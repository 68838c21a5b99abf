// The C library's functions that only step a state of the caller's. A round trip for each would
// take all of a loop's time.
#include <string.h>

#include "device-rt/program/library.h"

extern "C" {

// glibc's has one place for all threads.
char *HOSTRPC_C(strtok)(char *text, const char *delimiters) {
  static char *rest;
  return strtok_r(text, delimiters, &rest);
}

// glibc's takes 11, 10 and 10 bits from three steps of the C standard's example generator.
int HOSTRPC_C(rand_r)(unsigned *seed) {
  const auto draw = [&](unsigned bits) {
    *seed = *seed * 1'103'515'245 + 12'345;
    return *seed >> 16 & ((1U << bits) - 1);
  };
  const unsigned high = draw(11);
  const unsigned middle = draw(10);
  return static_cast<int>(high << 20 | middle << 10 | draw(10));
}
}
