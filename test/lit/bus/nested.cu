// The round trips and the bytes of calls whose arguments hold pointers.
// RUN: %cxx-cpu -std=c++20 -O2 --hostrpc-count-bus %s -o %t && env HOSTRPC_STATS=1 %run %t 2>/dev/null | FileCheck %s --match-full-lines
// RUN: %cxx-cpu -std=c++20 -O0 --hostrpc-count-bus %s -o %t && env HOSTRPC_STATS=1 %run %t 2>/dev/null | FileCheck %s --match-full-lines
#include <hostrpc/bus_counts.h>
#include <hostrpc/runtime.h>

#include <cstdio>
#include <cstdlib>
#include <new>
#include <span>
#include <string_view>

#define UNSEEN [[gnu::weak]]

UNSEEN long last(std::span<const char> bytes) { return bytes.back(); }
UNSEEN long last_behind(const std::string_view &text) { return text.back(); }
long find(std::string_view text) { return text.find('y'); }
struct Three { char *a, *b, *c; };
UNSEEN long by_value(Three three) { return *three.a + *three.b + *three.c; }
UNSEEN long by_pointer(const Three *three) { return *three->a + *three->b + *three->c; }
long only_b(const Three *three) { return *three->b; }
struct Node { Node *left, *right; };
long size_of(const Node *node) { return node ? 1 + size_of(node->left) + size_of(node->right) : 0; }

__device__ long sink;
__device__ char small[100];
__device__ Node *root;
__device__ Node *grow(int depth) { return depth ? new Node{grow(depth - 1), grow(depth - 1)} : nullptr; }
__global__ void plant(int depth) { root = grow(depth); }

struct Memory { char *large; Three three; Three *stored; };

template <typename Body>
__global__ void run(Body body, Memory memory) { body(memory); }

template <typename Body>
void count(const char *title, Memory memory, Body body) {
  hostrpc_statistics before{}, after{};
  cudaDeviceSynchronize();
  hostrpc_take_bus_counts();
  hostrpc_read_statistics(nullptr, &before);
  run<<<1, 1>>>(body, memory);
  cudaDeviceSynchronize();
  hostrpc_read_statistics(nullptr, &after);
  printf("%s: round_trips=%lu bytes=%lu\n", title, hostrpc_take_bus_counts().round_trips, after.bytes_to_host - before.bytes_to_host);
}

#define COUNT(title, ...) count(title, memory, [] __device__(Memory m) { __VA_ARGS__; })

int main() {
  Memory memory;
  cudaMalloc(&memory.large, 8 << 20);
  for (char **array : {&memory.three.a, &memory.three.b, &memory.three.c}) cudaMalloc(array, 4000);
  cudaMalloc(&memory.stored, sizeof(Three));
  cudaMemcpy(memory.stored, &memory.three, sizeof(Three), cudaMemcpyHostToDevice);

  COUNT("span", sink = last({m.large + 5, 4096}));
  // CHECK: span: round_trips=1 bytes=4096
  COUNT("span, local", char local[5000] = {}; sink = last({local + 5, 4096}));
  // CHECK-NEXT: span, local: round_trips=1 bytes=4096
  COUNT("span, shared", __shared__ char shared[5000]; sink = last({shared, 4096}));
  // CHECK-NEXT: span, shared: round_trips=1 bytes=4096
  COUNT("span, heap", char *block = (char *)malloc(5000); sink = last({block, 4096}));
  // CHECK-NEXT: span, heap: round_trips=1 bytes=4096
  COUNT("span, variable", sink = last({small + 1, 50}));
  // CHECK-NEXT: span, variable: round_trips=1 bytes=50
  COUNT("string_view", sink = find({m.large, 4096}));
  // CHECK-NEXT: string_view: round_trips=1 bytes=4096
  COUNT("string_view, literal", sink = find({"a literal", 9}));
  // CHECK-NEXT: string_view, literal: round_trips=1 bytes={{[09]}}
  COUNT("string_view by reference", sink = last_behind({m.large, 4096}));
  // CHECK-NEXT: string_view by reference: round_trips=1 bytes=4112

  COUNT("three by value", sink = by_value(m.three));
  // CHECK-NEXT: three by value: round_trips=2 bytes=12000
  COUNT("three by pointer", Three three = m.three; sink = by_pointer(&three));
  // CHECK-NEXT: three by pointer: round_trips=2 bytes=12024
  COUNT("three in an allocation", sink = by_pointer(m.stored));
  // CHECK-NEXT: three in an allocation: round_trips=2 bytes=12024
  COUNT("three of each kind", char local[4000] = {}; Three three{local, (char *)malloc(4000), m.three.c}; sink = by_pointer(&three));
  // CHECK-NEXT: three of each kind: round_trips=2 bytes=12024
  COUNT("one of three", Three three{m.large, m.three.b, m.large}; sink = only_b(&three));
  // CHECK-NEXT: one of three: round_trips=2 bytes=25

  cudaDeviceSetLimit(cudaLimitStackSize, 16 << 10);
  plant<<<1, 1>>>(3);
  COUNT("7 nodes", sink = size_of(root));
  // CHECK-NEXT: 7 nodes: round_trips=3 bytes=112
  plant<<<1, 1>>>(9);
  COUNT("511 nodes", sink = size_of(root));
  // CHECK-NEXT: 511 nodes: round_trips=9 bytes=8176
}
