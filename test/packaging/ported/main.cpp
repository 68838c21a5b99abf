// The host compiler's file. It allocates what a host function later gets from a kernel.
#include <cuda_runtime.h>
#include <omp.h>

#include <cstdio>
#include <numeric>

#include "parts.h"

void record(const int *values, int count) {
  std::printf("sum %d\n", std::accumulate(values, values + count, 0));
}

int main() {
  omp_set_num_threads(3);
  int seen = 0;
#pragma omp parallel reduction(| : seen)
  seen |= 1 << omp_get_thread_num();
  std::printf("threads %d %d\n", seen, threads_seen_by_cuda_file());

  const int start[kCount] = {1, 2, 3, 4};
  int *values = nullptr;
  cudaMalloc(&values, sizeof(start));
  cudaMemcpy(values, start, sizeof(start), cudaMemcpyHostToDevice);
  square_on_device(values);
  report_from_device(values);
  return cudaDeviceSynchronize();
}
