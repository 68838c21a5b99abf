// A function that leaves errno alone does not make its kernel carry it, and carries none itself.
// RUN: %cxx-cpu -Rpass=host-rpc %s -o %t 2>&1 | FileCheck %s
// RUN: %run %t | FileCheck %s --check-prefix=OUTPUT
#include <unistd.h>

#include <cerrno>
#include <cstdio>

int twice(int k) { return 2 * k; }
void fail() { close(-1); }
int is_bad_file() { return errno == EBADF; }

__global__ void blind() {
  // CHECK: errno.cu:[[@LINE+1]]:{{.*}} 'twice'
  twice(1);
  // CHECK-NOT: carries errno
  // CHECK: errno.cu:[[@LINE+1]]:{{.*}} 'fail'
  fail();
  // CHECK-NOT: carries errno
}

__global__ void observer() {
  // CHECK: errno.cu:[[@LINE+1]]:{{.*}} 'fail'{{.*}} carries errno
  fail();
  // CHECK: errno.cu:[[@LINE+1]]:{{.*}} 'twice'
  const int four = twice(2);
  // CHECK-NOT: carries errno
  // CHECK: errno.cu:[[@LINE+1]]:{{.*}} 'is_bad_file'{{.*}} carries errno
  const int is_bad = is_bad_file();
  // OUTPUT: 4 1
  printf("%d %d\n", four, is_bad);
}

int main() {
  blind<<<1, 1>>>();
  observer<<<1, 1>>>();
  return cudaDeviceSynchronize();
}
