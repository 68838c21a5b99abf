// Streams, strings, containers and the host's variables, used by many threads at once.
// flags: -std=c++20
#include <cuda_runtime.h>

#include "parts/statements.h"

int main() {
  return run_statements([](auto kernel, int threads, auto... arguments) {
    kernel<<<2, threads>>>(arguments...);
    return cudaDeviceSynchronize() == cudaSuccess;
  });
}
