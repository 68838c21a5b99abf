// A function that never follows its pointer gets the device's address, which the host may know too.
//
// RUN: %cxx-cpu -O0 %s -o %t0 && %fails %run %t0 2>&1 | FileCheck %s
// RUN: %cxx-cpu -O2 %s -o %t2 && %fails %run %t2 2>&1 | FileCheck %s
#include <cstdio>
#include <map>
#include <string>

std::map<const void *, int> numbers;
std::map<const void *, std::string> names;
const char *label;
const int *last;

void show_number(const int *key, const int *value) { printf("%d %d\n", numbers.at(key), *value); }
const char *name_of(const void *key) { return names[key].c_str(); }
void remember(const int *pointer) { last = pointer; }
void set_label(const char *text) { label = text; }

__global__ void kernel(const int *allocated) {
  const int seven = 7;
  remember(allocated);
  set_label("a literal");
  show_number(allocated, &seven);
  puts(name_of(allocated));
}

int main() {
  int *allocated = nullptr;
  cudaMalloc(&allocated, 100 << 20);
  numbers[allocated] = 42;
  names[allocated] = "weights";
  // CHECK: 42 7
  // CHECK-NEXT: weights
  kernel<<<1, 1>>>(allocated);
  cudaDeviceSynchronize();
  // CHECK-NEXT: a literal 1
  printf("%s %d\n", label, last == allocated);
  // CHECK-NEXT: error: {{.*}}host call to '{{remember|show_number|name_of}}': argument 1 pointed to device memory, and the host kept the pointer
  return *last;
}
