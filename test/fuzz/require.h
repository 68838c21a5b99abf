// An assertion that holds in release builds too.
#pragma once

#include <cstdio>
#include <cstdlib>

namespace hostrpc {

inline void require(bool holds, const char *condition, const char *file, int line) {
  if (holds) return;
  std::fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, condition);
  std::abort();
}

}  // namespace hostrpc

#define REQUIRE(condition) ::hostrpc::require((condition), #condition, __FILE__, __LINE__)
