// Calls of a function that adds up a list, each of whose nodes is a block of the kernel's heap.
#pragma once

#include <cstdint>
#include <cstdlib>

#include "bench/comparison.h"
#include "bench/memory.h"
#include "bench/stopwatch.h"

namespace hostrpc::bench {

struct ListNode {
  int64_t value;
  ListNode *next;
};

int64_t sum_of_list(const ListNode *node) {
  int64_t sum = 0;
  for (; node != nullptr; node = node->next) sum += node->value;
  return sum;
}

__device__ ListNode *list_head;

__global__ void make_list(uint32_t nodes) {
  for (uint32_t value = 1; value <= nodes; ++value) {
    auto *node = static_cast<ListNode *>(malloc(sizeof(ListNode)));
    *node = {value, list_head};
    list_head = node;
  }
}

__global__ void sum_list(uint32_t calls, int64_t *total) {
  for (uint32_t call = 0; call < calls; ++call) *total += sum_of_list(list_head);
}

__global__ void free_list() {
  while (ListNode *node = list_head) {
    list_head = node->next;
    free(node);
  }
}

// Returns the time for each node. Every length makes as many calls as take `all_nodes`.
Measurement time_list(uint32_t nodes, uint32_t all_nodes) {
  const Pinned<int64_t> total;
  const uint32_t calls = all_nodes / nodes;
  make_list<<<1, 1>>>(nodes);
  sum_list<<<1, 1>>>(1, total.on_device());  // Warms up.
  finish_kernel();
  const Seconds time = time_kernel([&] { sum_list<<<1, 1>>>(calls, total.on_device()); });
  free_list<<<1, 1>>>();
  finish_kernel();
  require(total.on_host() == (calls + 1) * (int64_t{nodes} * (nodes + 1) / 2),
          "a list's sum is wrong");
  return {time / (calls * nodes)};
}

}  // namespace hostrpc::bench
