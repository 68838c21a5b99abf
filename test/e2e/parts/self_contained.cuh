// The program of self_contained*.cu. Its two files have an image each, and the same names.
#pragma once

#include <cstdio>

extern "C" int next_ticket(void);
void report_from_other_file(int *values);

// NOLINTBEGIN(misc-definitions-in-headers): without -rdc, each file has its own.
__device__ int launches;
__managed__ int last_ticket;
// NOLINTEND(misc-definitions-in-headers)

template <typename Value>
__global__ void report(const char *name, Value *values) {
  last_ticket = next_ticket();
  sscanf("7", "%d", values + last_ticket);
  printf("%s: launch %d\n", name, ++launches);
}

static void report_twice(int *values, char letter) {
  char *name = nullptr;
  cudaMallocManaged(&name, 2);
  name[0] = letter;
  name[1] = 0;
  for (int i = 0; i < 2; ++i) report<<<1, 1>>>(name, values);
  cudaDeviceSynchronize();
  printf("last ticket %d\n", last_ticket);
}

static inline int run_both_files() {
  int *values = nullptr;
  int results[5] = {};
  cudaMalloc(&values, sizeof(results));
  cudaMemset(values, 0, sizeof(results));
  report_twice(values, 'a');
  report_from_other_file(values);
  const cudaError_t status = cudaMemcpy(results, values, sizeof(results), cudaMemcpyDeviceToHost);
  printf("%d %d %d, and still %d\n", results[0], results[1], results[4], last_ticket);
  return status;
}
