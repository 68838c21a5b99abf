// What the runtime does for a launch never waits behind a kernel that is waiting for that launch.
// RUN: %cxx-cpu -O2 %s -o %t

// Streams share hardware queues. Whichever one is held up, a launch in another gets its tables.
// RUN: env CUDA_DEVICE_MAX_CONNECTIONS=4 %run %t queues | FileCheck %s --check-prefix QUEUES
// QUEUES-COUNT-4: 5 bytes, to the new stdout

// A copy that its stream has held up brings back no old table, and another stream does not count on it.
// RUN: %run %t order | FileCheck %s --check-prefix ORDER --match-full-lines
// ORDER: first: beside
// ORDER-NEXT: second: later held last

// A binding that is stuck in the driver holds up no other device, nor the look at a failed call.
// RUN: env CUDA_MODULE_LOADING=LAZY HOSTRPC_CPU_DEVICES=2 %run %t binding \
// RUN:   | FileCheck %s --check-prefix BINDING
// BINDING: other device
// BINDING-NEXT: stuck device
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstring>
#include <string>
#include <thread>

#include "../../e2e/parts/await.h"

static std::atomic<bool> is_released;
void await_release() {
  await("the kernel is released", [] { return is_released.load(); });
}

__global__ void waiter() { await_release(); }
__global__ void measure(const char *text) { printf("%zu bytes", strlen(text)); }
__global__ void say(const char *text) { fputs(text, stdout); }
__global__ void spin(volatile int *flag) {
  while (*flag == 0) continue;
}

static cudaStream_t new_stream() {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return stream;
}

struct Memory {
  char text[64] = {};
  FILE *file = fmemopen(text, sizeof text, "w");
  const char *close() { return fclose(file), text; }
};

static void share_queues() {
  const cudaStream_t streams[] = {new_stream(), new_stream(), new_stream(), new_stream()};
  FILE *const real = stdout;
  for (int held = 0; held < 4; ++held) {
    is_released = false;
    waiter<<<1, 1, 0, streams[held]>>>();
    waiter<<<1, 1, 0, streams[held]>>>();
    const cudaStream_t free = streams[(held + 1) % 4];
    char *text;
    cudaMalloc(&text, 1 << 20);
    cudaMemcpyAsync(text, "hello", 6, cudaMemcpyHostToDevice, free);
    Memory output;
    stdout = output.file;
    measure<<<1, 1, 0, free>>>(text);
    cudaStreamSynchronize(free);
    is_released = true;
    cudaDeviceSynchronize();
    stdout = real;
    printf("%s, to the new stdout\n", output.close());
  }
}

static void keep_order() {
  const cudaStream_t held = new_stream(), free = new_stream();
  FILE *const real = stdout;
  Memory first, second;
  waiter<<<1, 1, 0, held>>>();
  stdout = first.file;
  say<<<1, 1, 0, held>>>(" held");
  say<<<1, 1, 0, free>>>("beside");
  cudaStreamSynchronize(free);
  stdout = second.file;
  say<<<1, 1, 0, free>>>("later");
  cudaStreamSynchronize(free);
  is_released = true;
  cudaStreamSynchronize(held);
  say<<<1, 1, 0, free>>>(" last");
  cudaDeviceSynchronize();
  stdout = real;
  printf("first: %s\nsecond: %s\n", first.close(), second.close());
}

// As a library that hostrpc-c++ did not link would call it.
extern "C" cudaError_t __real_cudaLaunchKernel(const void *, dim3, dim3, void **, size_t, void *);

static void bind_slowly() {
  int *flag;
  cudaMallocHost(&flag, sizeof *flag);
  *flag = 0;
  void *arguments[] = {&flag};
  __real_cudaLaunchKernel((const void *)spin, 1, 1, arguments, 0, new_stream());
  std::thread stuck([] {
    say<<<1, 1>>>("stuck device\n");
    cudaDeviceSynchronize();
  });
  await("the launch is stuck", [] { return is_at_rest(); });
  cudaSetDevice(1);
  say<<<1, 1>>>("other device\n");
  cudaDeviceSynchronize();
  say<<<0, 0>>>("a launch that fails\n");
  *(volatile int *)flag = 1;
  stuck.join();
}

int main(int, char **argv) {
  setenv("HOSTRPC_THREADS", "2", 1);
  const std::string which = argv[1];
  (which == "queues" ? share_queues : which == "order" ? keep_order : bind_slowly)();
}
