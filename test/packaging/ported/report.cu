#include <cstdio>

#include "parts.h"

namespace {

__global__ void report(const int *values) {
  printf("last %d\n", values[kCount - 1]);
#ifdef HOSTRPC_ORDINARY_CALLS
  record(values, kCount);
#endif
}

}  // namespace

void report_from_device(const int *values) { report<<<1, 1>>>(values); }
