// A stream's buffer may be managed memory, so in a program that opens such streams their calls are
// in order with the kernel's accesses.
// RUN: %cxx-cpu -O2 -Rpass=host-rpc %s -o %t 2>&1 | FileCheck %s
// CHECK: host call to 'fgetc': {{.*}}fences before, for earlier stores
#include <cstdio>

__global__ void kernel(char *text, int *got) {
  FILE *file = fmemopen(text, 8, "r");
  text[0] = 'x';
  *got = fgetc(file);
}

int main() {}
