#include <omp.h>

#include "parts.h"

namespace {

__global__ void square_each(int *values) { values[threadIdx.x] = square(values[threadIdx.x]); }

}  // namespace

void square_on_device(int *values) { square_each<<<1, kCount>>>(values); }

int threads_seen_by_cuda_file() {
  int seen = 0;
#pragma omp parallel reduction(| : seen)
  seen |= 1 << omp_get_thread_num();
  return seen;
}
