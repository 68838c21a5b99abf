// What only the whole program shows is an error with its source line too, also without -g.
// RUN: %fails %cxx-gpu -O0 %s -o %t 2>&1 | FileCheck %s
// RUN: %fails %cxx-gpu -O2 %s -o %t 2>&1 | FileCheck %s
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <hostrpc/collective.h>
#include <hostrpc/contract.h>
#include <syslog.h>
#include <unistd.h>

__device__ int forgotten(int);
__device__ void on_device() {}
struct Log {
  HOSTRPC(no_wait) void add();
};
extern __device__ int nowhere;
HOSTRPC(host) int *setting();
void consume(int, va_list);

__global__ void kernel(int *out, char *text) {
  va_list list{};
  // CHECK-DAG: refusals.cu:[[@LINE+1]]:{{[0-9]+}}: error: device function 'forgotten(int)' is not defined
  out[0] = forgotten(1);
  // CHECK-DAG: refusals.cu:[[@LINE+1]]:{{[0-9]+}}: error: variable 'nowhere' is not defined
  out[1] = nowhere;
  // CHECK-DAG: refusals.cu:[[@LINE+1]]:{{[0-9]+}}: error: cannot call 'cudaGetLastError' from device code
  out[2] = cudaGetLastError();
  char buffer[8], *line = nullptr;
  // CHECK-DAG: refusals.cu:[[@LINE+1]]:{{.*}} 'sscanf' from device code: argument 3 would get memory that the host allocates
  sscanf(text, "%ms", &line);
  // CHECK-DAG: refusals.cu:[[@LINE+1]]:{{.*}} 'realloc' from device code: it would allocate host memory
  line = (char *)realloc(line, 1);
  // CHECK-DAG: refusals.cu:[[@LINE+1]]:{{.*}} 'getopt' from device code: it works with each thread's own memory
  out[3] = hostrpc::block_call<getopt>(1, &line, "");
  // CHECK-DAG: refusals.cu:[[@LINE+1]]:{{.*}} cannot use the address of 'optind' in device code
  sscanf(text, "%d", &optind);
  // CHECK-DAG: refusals.cu:[[@LINE+1]]:{{.*}} 'openlog' from device code: argument 1 points to device memory, and the function keeps
  openlog(buffer, 0, 0);
  // CHECK-DAG: refusals.cu:[[@LINE+1]]:{{.*}} 'consume' from device code: argument 2 is a va_list, and only a format
  consume(1, list);
  // CHECK-DAG: refusals.cu:[[@LINE+1]]:{{.*}} this writes to a copy of the result of 'setting'
  *setting() = 1;
  // CHECK-DAG: refusals.cu:[[@LINE+1]]:{{.*}} warp_call and block_call take a host function
  hostrpc::warp_call<on_device>();
  // CHECK-DAG: refusals.cu:[[@LINE+1]]:{{.*}} 'strlen' from device code: it runs on the device
  out[4] = hostrpc::block_call<strlen>(text);
  // CHECK-DAG: refusals.cu:[[@LINE+1]]:{{.*}} 'ldiv' from device code: warp_call and block_call return at most eight bytes
  out[5] = hostrpc::block_call<ldiv>(out[0], 2).rem;
  // CHECK-DAG: refusals.cu:[[@LINE+1]]:{{.*}} 'Log::add' from device code: a 'no_wait' method gets 'this' as it is
  Log().add();
  // CHECK-DAG: refusals.cu:[[@LINE+1]]:{{.*}} 'aligned_alloc' from device code
  out[6] = (long)aligned_alloc(8, 8);
}

int main() {}
