// An installation works from wherever it is moved to. With no GPU, the default is the CPU device.
// REQUIRES: no-gpu
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %cmake --install %build --prefix %t/first && mv first "moved here"
// RUN: "%t/moved here/bin/hostrpc-c++" -save-temps %s -o app 2>&1 | FileCheck %s --check-prefix=NOTE
// RUN: %run ./app | FileCheck %s
// RUN: ldd app | FileCheck %s --check-prefix=LIBRARIES
// NOTE: note: no GPU found; building for the CPU device (--offload-arch=cpu)
// NOTE-NOT: {{.}}
// CHECK: answer 42
// LIBRARIES: moved here/lib/libhostrpc.so.0
#include <cstdio>

static __host__ int answer() { return 42; }

__global__ void kernel() { printf("answer %d\n", answer()); }

int main() {
  kernel<<<1, 1>>>();
  return cudaDeviceSynchronize();
}
