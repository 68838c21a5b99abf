// What a stream over device memory, or the kernel's heap, cannot do ends the process with its line.
// RUN: %cxx-cpu -O1 --hostrpc-forward-only=fmemopen,fputs,fflush,fread,asprintf %s -o %t
// RUN: not %run %t 0 2>&1 | FileCheck %s --check-prefix=CLOSED
// RUN: not %run %t 1 2>&1 | FileCheck %s --check-prefix=ALL
// RUN: not %run %t 2 2>&1 | FileCheck %s --check-prefix=CHANGED
// RUN: not %run %t 3 2>&1 | FileCheck %s --check-prefix=HEAP
#include <cstdio>
#include <cstdlib>

__device__ char buffer[30000], copy[30000];

__global__ void kernel(int which, FILE **file) {
  char local[8];
  if (which < 2) {
    // CLOSED: error: {{.*}}device_streams.cu:[[@LINE+1]]:{{.*}} 'fmemopen': host code reads, flushes or closes
    *file = fmemopen(which == 0 ? buffer : local, 8, "w");
    fputs("text", *file);
    // ALL: error: {{.*}}device_streams.cu:[[@LINE+1]]:{{.*}} 'fflush': it flushes a stream over local
    if (which == 1) fflush(nullptr);
  } else if (which == 2) {
    // CHANGED: error: {{.*}}device_streams.cu:[[@LINE+1]]:{{.*}} the kernel changed this stream's buffer
    *file = fmemopen(buffer, sizeof buffer, "r");
    buffer[sizeof buffer - 1] = 1;
    fread(copy, 1, sizeof copy, *file);
  } else {
    char *text = nullptr;
    // HEAP: error: {{.*}}device_streams.cu:[[@LINE+1]]:{{.*}} 'asprintf': the kernel's heap has no room
    while (asprintf(&text, "%*d", 16 << 20, 0) > 0) continue;
  }
}

int main(int, char **argv) {
  FILE **file = nullptr;
  cudaMallocHost(&file, sizeof(FILE *));
  kernel<<<1, 1>>>(atoi(argv[1]), file);
  cudaDeviceSynchronize();
  return fclose(*file);
}
