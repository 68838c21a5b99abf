// count.cu
#include <cstdio>

#include "tally.h"

__global__ void count() { tally_add(static_cast<int>(threadIdx.x)); }

int main() {
  count<<<4, 100>>>();
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  printf("Total: %ld\n", tally_total());
}
