// One note names the forwarded functions that could as well run on the device.
// RUN: hostrpc-c++ --offload-arch=sm_80,sm_90 -Werror -c %s -o %t.o
// RUN: hostrpc-c++ -Werror %t.o -o %t.exe 2>&1 | FileCheck %s --implicit-check-not={{.}}
// RUN: %cxx-cpu -O2 -c %s -o %t.o
// RUN: %cxx-cpu %t.o -o %t.exe 2>&1 | FileCheck %s --implicit-check-not={{.}}
// RUN: %cxx-cpu -w %t.o -o %t.exe 2>&1 | count 0
// RUN: %cxx-cpu -DONLY_ONE --hostrpc-forward-only=square %s -o %t.exe 2>&1 | count 0
#include <hostrpc/collective.h>
#include <hostrpc/contract.h>

#include <cassert>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>

int square(int x) { return x * x; }

const int kPrimes[] = {2, 3, 5, 7};
int prime(int index) {
  assert(index < 4);
  return kPrimes[index];
}
double norm(const double *point) { return std::sqrt(square(2) * point[0]) + std::tan(point[1]); }
size_t length(const char *text) { return strlen(text); }
int with_scratch(int count) {
  int *scratch = static_cast<int *>(calloc(count, sizeof(int)));
  const int first = scratch != nullptr ? scratch[0] : -1;
  free(scratch);
  return first;
}

int counter;
int reads_global() { return counter; }
int calls_reader() { return reads_global(); }
int prints(int x) { return printf("%d\n", x); }
int draws() { return rand(); }
int *allocates() { return static_cast<int *>(malloc(4)); }
int follows_result(const int *value) { return *value; }
struct Holder { int *value; };
int follows_member(const Holder *holder) { return *holder->value; }
int throws(int x) { return x != 0 ? x : throw x; }
void asserts(int x) { assert(x != 0); }
[[gnu::weak]] int replaceable() { return 1; }
__host__ int meant() { return 1; }
int has_contract(HOSTRPC(in(1)) const int *value) { return *value; }
int for_block() { return 1; }
int by_pointer() { return 1; }
struct Shape { virtual int sides() const; };
int Shape::sides() const { return 3; }

__global__ void kernel(double *out, const char *text, int *number, Holder *holder, Shape *shape) {
  // CHECK: {{^}}hostrpc: note: each of these is a round trip to the host:{{$}}
#ifndef ONLY_ONE
  // CHECK-NEXT: {{^ .*}}needless_trips.cu:[[#@LINE+1]]:11: 'length' touches {{.*}}
  *out += length(text);
  // CHECK-NEXT: {{^ .*}} 'norm' touches {{.*}}
  // CHECK-NEXT: {{^ .*}} 'prime' touches {{.*}}
  *out += norm(out) + prime(*number) + with_scratch(*number);

  int *hosts = allocates();
  *out += calls_reader() + prints(1) + draws() + follows_result(hosts) + follows_member(holder);
  *out += throws(1) + replaceable() + meant() + has_contract(number) + shape->sides();
  asserts(*number);
  *out += hostrpc::block_call<for_block>();
  int (*volatile pointer)() = by_pointer;
  *out += pointer();
#endif
  // CHECK-NEXT: {{^ .*}} 'square' touches nothing of the host's; mark it __device__, or __host__ if the call is meant
  // CHECK-NEXT: {{^ .*}} 'with_scratch' touches {{.*}}
  *out += square(*number);
  *out += square(2);
}

int main() {}
