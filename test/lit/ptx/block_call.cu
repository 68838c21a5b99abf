// A kernel whose block moves buffers gets the registers that the copy loops need, though it does not
// always call and would fit in 32. With 64 it still launches with 1024 threads.
// RUN: %cxx-gpu -O2 -Xcuda-ptxas -v %s -o %t.exe 2>&1 | FileCheck %s
// CHECK: Used 64 registers
// A loop may put aside one register, such as its return address, but none of its loads.
// CHECK: Function properties for {{.*}}5stage{{.*}}Workers
// CHECK-NEXT: , {{0|4}} bytes spill stores
// CHECK: Function properties for {{.*}}7unstage{{.*}}Workers
// CHECK-NEXT: , {{0|4}} bytes spill stores
#include <hostrpc/collective.h>

#include <cstdio>

__global__ void accumulate(float *values, size_t bytes, FILE *in, FILE *out) {
  float sums[20] = {};
  while (bytes != 0 && hostrpc::block_call<fread>(values, 1, bytes, in) == bytes) {
#pragma unroll
    for (int i = 0; i < 20; ++i)
      values[i * 1024 + threadIdx.x] = sums[i] += values[i * 1024 + threadIdx.x];
    hostrpc::block_call<fwrite>(values, 1, bytes, out);
  }
}

int main() {}
