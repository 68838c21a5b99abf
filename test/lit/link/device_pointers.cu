// A program whose function pointers and strings are all the device's has no host half.
// RUN: rm -rf %t && %cxx-gpu -O0 --hostrpc-keep=%t %s -o %t.exe
// RUN: not grep __kmpc %t/sm_90.ptx
// RUN: %cxx-cpu -O2 --hostrpc-forward-only=puts -DUNKNOWN_ORIGIN --hostrpc-keep=%t %s -o %t.exe
// RUN: not grep __kmpc %t/cpu.ll
// RUN: %run %t.exe | FileCheck %s
// CHECK: 73
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <cstring>

__device__ int lower(int c) { return tolower(c); }
__device__ int upper(int c) { return toupper(c); }
__device__ int (*cases[])(int) = {lower, upper};

__global__ void kernel(int *result, int which) {
  char text[8];
  errno = 1;
  *result = cases[which](*strtok(strcpy(text, ",ea"), ",")) + strlen(text) + errno;
#ifdef UNKNOWN_ORIGIN
  *result += strlen((char *)(result + 1));
#endif
}

int main() {
  int *result;
  cudaMallocManaged(&result, 2 * sizeof *result);
  result[1] = 0;
  kernel<<<1, 1>>>(result, 1);
  cudaDeviceSynchronize();
  printf("%d\n", *result);
}
