// Runs a case of generator/sharing.py in a kernel and in a host loop, and compares the two.
#pragma once

#include <cstdio>
#include <cstring>
#include <vector>

#include "sharing.h"

constexpr int kElements = 8;
constexpr int kMostBlocks = 4;

struct Memory {
  int *local;
  int *heap;
  int *in_block;
  int *variable;
  int *allocated;
};

struct Outcome {
  unsigned long long sum;
  int local[kMostThreads][kElements];
  int heap[kMostThreads][kElements];
  int in_block[kMostBlocks][kElements];
  int variable[kElements];
  int allocated[kElements];
};

struct SharingCase {
  int number;
  int blocks;
  int threads;
  void (*forget)();
  bool (*agrees)(const SharingCase &);
};

__device__ int variable[kElements];

__host__ __device__ inline int *new_block(int first) {
  auto *block = static_cast<int *>(calloc(kElements, sizeof(int)));
  block[0] = first;
  return block;
}

template <typename Steps>
__global__ void run_steps(Outcome *outcome, int *allocated) {
  const int thread = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  __shared__ int in_block[kElements];
  int local[kElements] = {};
  int *heap = new_block(0);
  if (threadIdx.x == 0) memset(in_block, 0, sizeof in_block);
  __syncthreads();
  atomicAdd(&outcome->sum, Steps::run({local, heap, in_block, variable, allocated}, thread));
  __syncthreads();
  memcpy(outcome->local[thread], local, sizeof local);
  memcpy(outcome->heap[thread], heap, sizeof local);
  if (threadIdx.x == 0) memcpy(outcome->in_block[blockIdx.x], in_block, sizeof in_block);
  free(heap);
}

template <typename Steps>
bool agrees(const SharingCase &test) {
  std::vector<Outcome> outcomes(2);
  Outcome &wanted = outcomes[0];
  Outcome &got = outcomes[1];
  for (int thread = 0; thread < test.blocks * test.threads; ++thread) {
    wanted.sum +=
        Steps::run({wanted.local[thread], wanted.heap[thread],
                    wanted.in_block[thread / test.threads], wanted.variable, wanted.allocated},
                   thread);
  }
  test.forget();

  Outcome *outcome = nullptr;
  int *allocated = nullptr;
  cudaMalloc(&outcome, sizeof got);
  cudaMalloc(&allocated, sizeof got.allocated);
  cudaMemset(outcome, 0, sizeof got);
  cudaMemset(allocated, 0, sizeof got.allocated);
  cudaMemcpyToSymbol(variable, got.variable, sizeof got.variable);
  run_steps<Steps><<<test.blocks, test.threads>>>(outcome, allocated);
  cudaMemcpy(&got, outcome, sizeof got, cudaMemcpyDeviceToHost);
  cudaMemcpy(got.allocated, allocated, sizeof got.allocated, cudaMemcpyDeviceToHost);
  cudaMemcpyFromSymbol(got.variable, variable, sizeof got.variable);
  cudaFree(outcome);
  cudaFree(allocated);
  if (got.sum != wanted.sum) printf("the sum is %llu, and not %llu\n", got.sum, wanted.sum);
  return cudaGetLastError() == cudaSuccess && memcmp(&got, &wanted, sizeof got) == 0;
}

// The optional argument is the first case's number, to go on after one that ended the process.
template <size_t kCount>
int run_cases(const SharingCase (&cases)[kCount], int argc, char **argv) {
  constexpr int kSkipped = 77;
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) return kSkipped;
  setvbuf(stdout, nullptr, _IOLBF, 0);
  const long first = argc > 1 ? strtol(argv[1], nullptr, 10) : 0;
  for (const SharingCase &test : cases) {
    if (test.number < first) continue;
    printf("RUN %d\n", test.number);
    printf("%s %d\n", test.agrees(test) ? "PASS" : "FAIL", test.number);
  }
  return 0;
}
