// With per-thread default streams, one thread's kernel holds up neither another's kernels nor its
// copies, and launches and allocations are hooked as ever.
// RUN: %cxx-cpu -Xclang -fgpu-default-stream=per-thread %s -o %t
// RUN: %run %t | FileCheck %s
// RUN: %cxx-cpu -DCUDA_API_PER_THREAD_DEFAULT_STREAM %s -o %t
// RUN: %run %t | FileCheck %s
#include <pthread.h>
#include <stdio.h>

__global__ void wait_for(const volatile int *gate) {
  while (*gate == 0) __nanosleep(100);
}

__global__ void greet(const char *name) { printf("hello %s\n", name); }

void *greet_from_own_stream(void *) {
  char *name = nullptr;
  cudaMallocAsync(&name, 8, 0);
  cudaMemset(name, 0, 8);
  cudaMemcpy(name, "thread", 6, cudaMemcpyHostToDevice);
  // CHECK: hello thread
  greet<<<1, 1>>>(name);
  // CHECK-NEXT: own stream: cudaSuccess
  printf("own stream: %s\n", cudaGetErrorName(cudaStreamSynchronize(0)));
  // CHECK-NEXT: legacy stream: cudaErrorNotReady
  printf("legacy stream: %s\n", cudaGetErrorName(cudaStreamQuery(cudaStreamLegacy)));
  return nullptr;
}

int main() {
  int *gate = nullptr;
  cudaMallocHost(&gate, sizeof *gate);
  *gate = 0;
  wait_for<<<1, 1>>>(gate);
  pthread_t thread;
  pthread_create(&thread, nullptr, greet_from_own_stream, nullptr);
  pthread_join(thread, nullptr);
  // CHECK-NEXT: main's stream: cudaErrorNotReady
  printf("main's stream: %s\n", cudaGetErrorName(cudaStreamQuery(0)));
  __atomic_store_n(gate, 1, __ATOMIC_RELEASE);
  return cudaStreamSynchronize(0);
}
