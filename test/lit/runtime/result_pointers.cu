// A kernel that follows a host pointer for which it can have no copy is told why, at its line.
// RUN: %cxx-cpu -std=c++20 -O2 %s -o %t
// RUN: %fails %run %t 0 | FileCheck %s --check-prefix=UNCOUNTED
// RUN: %fails %run %t 1 | FileCheck %s --check-prefix=VOID
// RUN: %fails %run %t 2 | FileCheck %s --check-prefix=WRITE
// RUN: %fails %run %t 3 | FileCheck %s --check-prefix=VIEW
// RUN: %fails %run %t 4 | FileCheck %s --check-prefix=LARGE
// RUN: %fails %run %t 5 | FileCheck %s --check-prefix=PARAMETER
// RUN: %fails %run %t 6 | FileCheck %s --check-prefix=LIMIT
// RUN: %fails %run %t 7 | FileCheck %s --check-prefix=STEP
// RUN: %fails %run %t 9 | FileCheck %s --check-prefix=SEARCH
// RUN: %run %t 8 | FileCheck %s --check-prefix=BACK
#include <hostrpc/contract.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>

struct Buffer {
  float *data;
  void *extra;
};
struct Link {
  const Link *next;
};

float numbers[8];
float many[2 << 20];
Link links[100002];

Buffer buffer() { return {numbers, numbers}; }
std::span<float> small() { return numbers; }
std::span<const float> large() { return many; }
void fill(Buffer *buffer) { buffer->data = numbers; }
HOSTRPC(host) const Link *chain() {
  for (int i = 0; i < 100001; ++i) links[i].next = &links[i + 1];
  return links;
}
long place(const float *pointer) { return pointer - numbers; }
long place(std::span<const float> view) { return view.data() - many; }

// UNCOUNTED: result_pointers.cu:[[#@LINE+1]]:{{.*}}'buffer': the kernel uses 4 bytes at offset 8 of the host memory behind its member 'data', and has a copy of only one element. Give the member a contract
__global__ void uncounted(int i) { printf("%g\n", buffer().data[i]); }

// VOID: result_pointers.cu:[[#@LINE+1]]:{{.*}}'buffer': the kernel follows its member 'extra', which points to host memory of no known size. Give the member a contract
__global__ void untyped(int i) { printf("%d\n", static_cast<int *>(buffer().extra)[i]); }

// WRITE: result_pointers.cu:[[#@LINE+1]]:{{.*}}'small': the kernel writes to a copy of the host memory behind its member 'data()', which the host would never see
__global__ void written(int i) { small()[i] = 1; }

// VIEW: result_pointers.cu:[[#@LINE+1]]:{{.*}}'small': the kernel uses 4 bytes at offset 32 {{.*}} only the 32 bytes that its count names
__global__ void beyond(int i) { printf("%g\n", small()[i + 6]); }

// LARGE: result_pointers.cu:[[#@LINE+1]]:{{.*}}'large': {{.*}} too large to copy{{.*}} Raise HOSTRPC_RESULT_MIB
__global__ void too_large(int i) { printf("%g\n", large()[i]); }

__global__ void parameter(int i) {
  Buffer own{};
  // PARAMETER: result_pointers.cu:[[#@LINE+1]]:{{.*}}'fill': it has set its member 'data' to host memory of no known size
  fill(&own);
  printf("%g\n", own.data[i]);
}

// LIMIT: result_pointers.cu:[[#@LINE+1]]:{{.*}}'chain': its result leads to over 100000 objects, which is the limit
__global__ void too_many(int) { printf("%d\n", chain()->next->next != nullptr); }

__global__ void stepped(int i) {
  const float *data = buffer().data;
  // STEP: result_pointers.cu:[[#@LINE+1]]:{{.*}}'buffer': the kernel uses offset 8 {{.*}} only one element
  printf("%g %ld\n", data[0], place(data + i));
}

// What is only handed back needs no copy, even if the kernel might have read it.
// BACK: 2 0
__global__ void handed_back(int i) {
  const std::span<const float> view = large();
  if (i < 0) printf("%g\n", view[0]);
  printf("%ld %ld\n", place(buffer().data + i), place(view));
}

struct Bytes {
  const char *data;
  int size;
};
Bytes packet() { return {"a\0b", 3}; }

__global__ void searched(int) {
  const Bytes bytes = packet();
  // SEARCH: result_pointers.cu:[[#@LINE+1]]:{{.*}}'packet': the kernel uses 3 bytes {{.*}} only the string
  printf("%c %d\n", bytes.data[0], memchr(bytes.data, 'b', bytes.size) != nullptr);
}

int main(int, char **arguments) {
  void (*kernels[])(int) = {uncounted, untyped, written, beyond, too_large, parameter, too_many, stepped, handed_back, searched};
  kernels[atoi(arguments[1])]<<<1, 1>>>(2);
  return cudaDeviceSynchronize();
}
