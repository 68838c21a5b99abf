// A throw in device code shows its message and line, and the program learns that the kernel failed.
// RUN: %cxx-cpu -O2 %s -o %t
// RUN: %run %t 0 2>&1 | FileCheck %s --check-prefix=NONE
// RUN: %run %t 1 2>&1 | FileCheck %s --check-prefixes=OWN,FAILS
// RUN: %run %t 2 2>&1 | FileCheck %s --check-prefixes=AT,FAILS
// RUN: %run %t 3 2>&1 | FileCheck %s --check-prefixes=CHOICE,FAILS
// RUN: %run %t 4 2>&1 | FileCheck %s --check-prefixes=VECTOR,FAILS
// RUN: %cxx-cpu -O0 %s -o %t
// RUN: %run %t 2 2>&1 | FileCheck %s --check-prefixes=AT,FAILS
#include <array>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

constexpr int checked(int way) {
  // CHOICE: throw.cu:[[@LINE+1]]:{{.*}} uncaught exception of type int
  return way != 3 ? way : throw 3;
}

__global__ void kernel(int way, std::vector<int> *empty) {
  // OWN: throw.cu:[[@LINE+1]]:{{.*}} uncaught exception of type std::runtime_error from 'throw {{.*}}': way 1
  if (way == 1) throw std::runtime_error("way " + std::to_string(way));
  std::array<int, 2> values{5, 6};
  // AT: throw.cu:[[@LINE+1]]:{{.*}} uncaught exception of type std::out_of_range {{.*}} array::at: __n (which is 2)
  const int value = values.at(way == 2 ? way : 0) + checked(way);
  // VECTOR: throw.cu:[[@LINE+1]]:{{.*}} uncaught exception of type std::out_of_range from 'empty->at(way) = 1'
  if (way == 4) empty->at(way) = 1;
  printf("went on with %d\n", value);
}

int main(int, char **arguments) {
  std::vector<int> empty;
  kernel<<<1, 1>>>(atoi(arguments[1]), &empty);
  printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}
// NONE: went on with 5
// NONE-NEXT: cudaSuccess
// FAILS-NOT: went on
// FAILS: cudaErrorAssert
