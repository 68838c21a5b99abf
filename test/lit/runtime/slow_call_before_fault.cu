// A failed synchronisation waits for the calls that the dead kernel had sent, until one is stuck.
// RUN: %cxx-cpu -O2 %s -o %t
// RUN: %run %t 1300 | FileCheck %s
// CHECK: sent
// CHECK-NEXT: cudaErrorIllegalAddress

// RUN: env HOSTRPC_STUCK_SECONDS=0.2 %run %t 600000 2>&1 | FileCheck %s --check-prefix STUCK
// STUCK: host call to 'dawdle': it has not returned after 0.2 s
// STUCK-NEXT: cudaErrorIllegalAddress
#include <hostrpc/contract.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "../../e2e/parts/await.h"

// As a library that hostrpc-c++ did not link would call it.
extern "C" cudaError_t __real_cudaStreamQuery(cudaStream_t);

// The time counts from the fault, so the synchronisation cannot find the call already done.
HOSTRPC(no_wait) void dawdle(int milliseconds) {
  await("the kernel has died", [] { return __real_cudaStreamQuery(nullptr) != cudaErrorNotReady; });
  usleep(milliseconds * 1000);
}

__global__ void crash(int milliseconds, int *nowhere) {
  dawdle(milliseconds);
  printf("sent\n");
  *nowhere = 1;
}

int main(int, char **argv) {
  crash<<<1, 1>>>(atoi(argv[1]), nullptr);
  puts(cudaGetErrorName(cudaDeviceSynchronize()));
}
