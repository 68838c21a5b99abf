// What would misread a host-owned result or the C library's state ends the process with its line.
// RUN: %cxx-cpu -O2 %s -o %t
// RUN: not %run %t 0 2>&1 | FileCheck %s --check-prefix=INDEX
// RUN: not %run %t 1 2>&1 | FileCheck %s --check-prefix=STEP
// RUN: not %run %t 2 2>&1 | FileCheck %s --check-prefix=GROWN
// RUN: not %run %t 3 2>&1 | FileCheck %s --check-prefix=SAVED
// RUN: not %run %t 4 2>&1 | FileCheck %s --check-prefix=SHARED
// RUN: not %run %t 5 2>&1 | FileCheck %s --check-prefix=OWNER
// RUN: not %run %t 6 2>&1 | FileCheck %s --check-prefix=TREE
// RUN: not %run %t 7 2>&1 | FileCheck %s --check-prefix=TABLE
// RUN: not %cxx-cpu -DREFUSED %s -o %t 2>&1 | FileCheck %s --check-prefix=REFUSED
#include <hostrpc/contract.h>
#include <pthread.h>
#include <search.h>

#include <cstdio>
#include <cstring>
#include <cstdlib>
#include <cstring>

static int numbers[8] = {1, 2, 3, 4, 5, 6, 7, 0};
static char title[200] = "short";
HOSTRPC(host) const int *one() { return numbers; }
HOSTRPC(host(count)) const int *some(int count) { return numbers + 0 * count; }
HOSTRPC(host_string) const char *name() { return title; }
void lengthen() { memset(title, 'x', sizeof title - 1); }
void divert() { stdout = stderr; }
int compare(const void *left, const void *right) { return left != right; }

struct Log {
  FILE *file;
};
void say(Log log) { fputs("text", log.file), fflush(log.file); }

__device__ __noinline__ int sum_to_zero(const int *at) {
  int sum = 0;
  // STEP: library_state.cu:[[@LINE+1]]:{{.*}} 'some': the kernel uses 4 bytes at offset 12 {{.*}} only 12
  while (*at != 0) sum += *at++;
  return sum;
}

__global__ void kernel(int which, int index, char *device) {
  __shared__ char shared[8];
  __shared__ FILE *file;
  char local[8];
  if (which == 5) {
    // OWNER: library_state.cu:[[@LINE+1]]:{{.*}} 'fmemopen': this stream is over one thread's local
    if (threadIdx.x == 0) file = fmemopen(local, sizeof local, "w");
    __syncthreads();
    if (threadIdx.x == 1) fputs("text", file);
    __syncthreads();
  }
  if (threadIdx.x != 0) return;
  // INDEX: library_state.cu:[[@LINE+1]]:{{.*}} 'one': the kernel uses 4 bytes at offset 8 {{.*}} only 4. Give
  if (which == 0) printf("%d\n", one()[index]);
  if (which == 1) printf("%d\n", sum_to_zero(some(3)));
  if (which == 2) {
    const char *text = name();
    lengthen();
    // GROWN: library_state.cu:[[@LINE+1]]:{{.*}} 'name': the host has changed its result
    printf("%zu\n", strlen(text));
  }
  if (which == 3) {
    FILE *saved = stdout;
    divert();
    // SAVED: library_state.cu:[[@LINE+1]]:{{.*}} argument 1 is what stdout was before
    fprintf(saved, "%d\n", index);
  }
  // SHARED: library_state.cu:[[@LINE+1]]:{{.*}} 'fmemopen': a call that does not have this stream as
  if (which == 4) say({fmemopen(shared, sizeof shared, "w")});
  void *root = nullptr;
  // TREE: library_state.cu:[[@LINE+1]]:{{.*}} 'tsearch': argument 1 {{.*}} keeps the pointer
  if (which == 6) tsearch(device, &root, compare);
  // TABLE: library_state.cu:[[@LINE+1]]:{{.*}} 'hsearch': 'key' in argument 1 {{.*}} kept the pointer
  if (which == 7 && hcreate(4) != 0 && strcpy(device, "key") && hsearch({device, nullptr}, ENTER))
    hsearch({const_cast<char *>("key"), nullptr}, FIND);
#ifdef REFUSED
  // REFUSED: library_state.cu:[[@LINE+1]]:{{.*}}pthread_setspecific{{.*}} all device threads would share
  pthread_setspecific(0, nullptr);
#endif
}

int main(int, char **argv) {
  char *device = nullptr;
  cudaMalloc(&device, 8);
  kernel<<<1, 2>>>(atoi(argv[1]), 2, device);
  return cudaDeviceSynchronize();
}
