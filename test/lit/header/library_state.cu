// Calls by name: results, the types of a library that is registered whole, and a reassigned stdout.
// RUN: %cxx-cpu -O2 %s -o %t
// RUN: %run %t 0 | FileCheck %s
// RUN: not %run %t 1 2>&1 | FileCheck %s --check-prefix=WRONG
// RUN: not %run %t 2 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: not %run %t 3 2>&1 | FileCheck %s --check-prefix=STALE
#include <hostrpc/hostrpc.h>

#include <cstdlib>

using hostrpc::call_by_name;

__device__ char *folder;

__global__ void kernel(int which) {
  if (which == 0) {
    // CHECK: 3 10.0.0.1 10.0.0.2 1
    const char *first = call_by_name<char *(unsigned)>("inet_ntoa", 0x0100000a);
    const char *second = call_by_name<char *(unsigned)>("inet_ntoa", 0x0200000a);
    hostrpc::printf("%g %s %s %d\n", call_by_name<double(double)>("cbrt", 27), first, second,
                    call_by_name<int()>("hostrpc_api_version") > 0);
    folder = call_by_name<char *(const char *)>("canonicalize_file_name", "/.");
  }
  // WRONG: library_state.cu:[[@LINE+1]]: host call to 'cbrt': wrong signature
  if (which == 1) call_by_name<float(float)>("cbrt", 27);
  // UNKNOWN: library_state.cu:[[@LINE+1]]: {{.*}} registered whole, {{.*}} Give its declaration
  if (which == 2) call_by_name<int()>("hostrpc_api_version");
  // STALE: library_state.cu:[[@LINE+1]]: {{.*}} what stdout was before {{.*}} hostrpc::init()
  if (which == 3) hostrpc::fputs("text", hostrpc::standard_output());
}

// CHECK-NEXT: {{^/$}}
// CHECK-NEXT: freed
__global__ void release() {
  hostrpc::printf("%c%s\n", folder[0], folder + 1);
  free(folder);
  hostrpc::puts("freed");
}

int main(int, char **argv) {
  const int which = atoi(argv[1]);
  for (const char *file : {"libm.so.6", "libc.so.6", "libhostrpc.so.0"})
    hostrpc_register_library(file, nullptr);
  if (which == 0) {
    hostrpc_register_library("libc.so.6", "char *inet_ntoa(uint32_t)");
    hostrpc_register_library("libhostrpc.so.0", "int hostrpc_api_version(void)");
  }
  hostrpc::init();
  if (which == 3) stdout = stderr;
  kernel<<<1, 1>>>(which);
  if (which == 0) release<<<1, 1>>>();
  return cudaDeviceSynchronize();
}
