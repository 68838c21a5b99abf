// rows.cu
#include <cstdio>

#include "tally.h"

constexpr int kRows = 4;
constexpr int kColumns = 256;

__global__ void add_rows(int (*table)[kColumns]) {
  int *row = table[blockIdx.x];
  row[threadIdx.x] = static_cast<int>(blockIdx.x);
  __syncthreads();
  if (threadIdx.x == 0) tally_add_all(row, kColumns);
}

int main() {
  int (*table)[kColumns] = nullptr;
  if (cudaMalloc(&table, kRows * sizeof *table) != cudaSuccess) return 1;
  add_rows<<<kRows, kColumns>>>(table);
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  printf("Total: %ld\n", tally_total());
}
