// hello.cu
#include <cstdio>

__global__ void greet() { printf("Hello from thread %u\n", threadIdx.x); }

int main() {
  greet<<<1, 3>>>();
  return cudaDeviceSynchronize();
}
