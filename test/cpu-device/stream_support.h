// What the tests of streams, graphs and devices share. A program includes it once.
#pragma once

#include <atomic>
#include <thread>

#include "test/cpu-device/support.h"

static __global__ void add(int *values, int amount) { values[threadIdx.x] += amount; }
static __global__ void set(volatile int *word, int value) { *word = value; }

// Writes 1 to `done` once `gate` is open.
static __global__ void pass_gate(const volatile int *gate, int *done) {
  while (*gate == 0) __nanosleep(100);
  *done = 1;
}

// A kernel that runs until it is told to end.
struct Gate {
  explicit Gate(cudaStream_t stream = nullptr) { pass_gate<<<1, 1, 0, stream>>>(words, words + 1); }
  void open() const { std::atomic_ref<int>{words[0]}.store(1); }
  bool is_passed() const { return std::atomic_ref<int>(words[1]) == 1; }
  std::jthread open_when_blocked() const { return set_when_blocked(words); }

  int *words = managed<int>(2);
};

inline cudaStream_t new_stream(unsigned flags = cudaStreamDefault) {
  cudaStream_t stream = nullptr;
  EXPECT_EQ(cudaStreamCreateWithFlags(&stream, flags), cudaSuccess);
  return stream;
}

inline cudaEvent_t new_event() {
  cudaEvent_t event = nullptr;
  EXPECT_EQ(cudaEventCreate(&event), cudaSuccess);
  return event;
}

inline cudaGraphExec_t instantiate(cudaGraph_t graph) {
  cudaGraphExec_t executable = nullptr;
  EXPECT_EQ(cudaGraphInstantiate(&executable, graph), cudaSuccess);
  EXPECT_EQ(cudaGraphDestroy(graph), cudaSuccess);
  return executable;
}

template <typename Body>
cudaGraphExec_t captured(cudaStream_t stream, Body body) {
  EXPECT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  body();
  cudaGraph_t graph = nullptr;
  EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  return instantiate(graph);
}
