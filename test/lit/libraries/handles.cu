// Open MPI's handles are the addresses of a shared library's variables, of incomplete types. HDF5's
// are variables that a call initializes first. A kernel must get what host code does.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: clang -shared -fPIC %S/Inputs/handles.c -o libhandles.so
// RUN: %cxx-cpu -O2 -Werror %s %t/libhandles.so -o main
// RUN: %run ./main | FileCheck %s --match-full-lines
// RUN: %cxx-gpu -O2 -Werror %s %t/libhandles.so -o for_gpu
#include <cstdio>

#include "Inputs/handles.h"

__device__ Type type_of(bool is_real) { return is_real ? TYPE_DOUBLE : TYPE_INT; }

__global__ void kernel(Type from_host, bool is_real) {
  // CHECK: int 4
  describe(TYPE_INT);
  const Type types[] = {TYPE_INT, type_of(is_real)};
  // CHECK-NEXT: double 8
  describe(types[is_real]);
  const long id = NATIVE_ID;
  // CHECK-NEXT: 1 0 42
  printf("%d %d %ld\n", from_host == TYPE_INT, from_host == types[1], id);
}

int main() {
  kernel<<<1, 1>>>(TYPE_INT, true);
  return cudaDeviceSynchronize();
}
