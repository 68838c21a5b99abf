// The plumbing of the hand-written kernels.
#pragma once

#include "shape.h"

constexpr int kBlock = 256;

inline int blocks_for(int items) { return (items - 1) / kBlock + 1; }

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  fprintf(stderr, "%s\n", cudaGetErrorString(status));
  exit(1);
}

template <typename T>
T *on_device(const T *items, size_t count) {
  T *copy = nullptr;
  check(cudaMalloc(&copy, count * sizeof(T)));
  check(cudaMemcpy(copy, items, count * sizeof(T), cudaMemcpyHostToDevice));
  return copy;
}

template <typename T>
void fetch(T *to, const T *from, size_t count) {
  check(cudaMemcpy(to, from, count * sizeof(T), cudaMemcpyDeviceToHost));
}
