// Math, the heap and assert are the device's, so this program has no host half at all.
// RUN: rm -rf %t && %cxx-gpu -O0 -g --hostrpc-keep=%t %s -o %t.exe
// RUN: grep -hv __hostrpc_device_link_of_ %t/sm_90.ptx %t/host.ll \
// RUN:   | FileCheck %s --implicit-check-not=__kmpc --implicit-check-not=__hostrpc
// RUN: %cxx-cpu -O2 --hostrpc-keep=%t %s -o %t.exe
// RUN: not grep __kmpc %t/cpu.ll
// RUN: %run %t.exe | FileCheck %s --check-prefix=RESULT
// CHECK: .target sm_90, debug
// RESULT: 13.0
#include <cassert>
#include <cmath>
#include <cstdio>
#include <cstring>

// Host code names this only after the kernel has been emitted.
static __device__ double exponent;

__global__ void kernel(double *value) {
  auto *copy = static_cast<double *>(malloc(sizeof *value));
  assert(copy != nullptr);
  memcpy(copy, value, sizeof *value);
  *value = sqrt(*copy) + std::pow(*copy, exponent) + cosf(0) + abs(-2) + log(1.0);
  free(copy);
}

int main() {
  double *value;
  cudaMallocManaged(&value, sizeof *value);
  *value = 1.5;
  cudaMemcpyToSymbol(exponent, value, sizeof *value);
  *value = 4;
  kernel<<<1, 1>>>(value);
  cudaDeviceSynchronize();
  printf("%.1f\n", *value);
}
