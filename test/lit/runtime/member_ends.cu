// A member that points past one variable's end is also the start of the next, which the call has
// already met through another pointer.
// RUN: %cxx-cpu -O2 %s -o %t && %run %t | FileCheck %s
#include <cstdio>

struct Pair { int *inside; Pair *next; int *end; };
int last(Pair pair) { return pair.next->end[-1] + *pair.inside; }

// CHECK: shared: adjacent 1, 8
__global__ void in_shared_memory() {
  __shared__ int a[2], b[2];
  int *low = (char *)a < (char *)b ? a : b, *high = low == a ? b : a;
  low[1] = 7;
  high[1] = 1;
  Pair second{nullptr, nullptr, low + 2};
  printf("shared: adjacent %d, %d\n", low + 2 == high, last({high + 1, &second, nullptr}));
}

struct Node { long value; const Node *end; };
long get(Node *node, int *numbers) { return node->end[-1].end[-1].value + numbers[4]; }
__device__ Node nodes[2];
__device__ int numbers[5];

// CHECK: global: adjacent 1, 7
__global__ void in_global_memory() {
  nodes[0] = nodes[1] = {7, nodes + 2};
  printf("global: adjacent %d, %ld\n", (void *)(nodes + 2) == numbers, get(nodes + 1, numbers));
}

int main() {
  in_shared_memory<<<1, 1>>>();
  in_global_memory<<<1, 1>>>();
  return cudaDeviceSynchronize();
}
