// RUN: %cxx-cpu -O2 %s -rdynamic -pthread -o %t

// What a launch costs, by the locks that libhostrpc takes and the bytes that it allocates.
// RUN: %run %t cost | FileCheck %s --check-prefix=COST --match-full-lines
// COST:      a first launch takes locks: 1
// COST-NEXT: 0 locks in later ones
// COST-NEXT: 0 locks in later ones
// COST-NEXT: more live blocks take more memory: 0
// COST-NEXT: a new block is in the tables

// RUN: env HOSTRPC_WAIT=spin %run %t wait | FileCheck %s --check-prefix=WAIT -DIT=spins
// RUN: env HOSTRPC_WAIT=spin CUDA_LAUNCH_BLOCKING=1 %run %t block \
// RUN:   | FileCheck %s --check-prefix=BLOCK
// RUN: %run %t wait | FileCheck %s --check-prefix=WAIT -DIT=sleeps
// WAIT:      device: [[IT]]
// WAIT-NEXT: stream: [[IT]]
// WAIT-NEXT: copy: [[IT]]
// WAIT-NEXT: graph: [[IT]]
// WAIT-NEXT: reset: [[IT]]
// WAIT-NEXT: unseen: [[IT]]
// BLOCK: blocking: spins
#include <hostrpc/call.h>
#include <hostrpc/init.h>
#include <pthread.h>

#include <cstring>
#include <thread>

#include "Inputs/sleeps.h"

extern "C" cudaError_t __real_cudaLaunchKernel(const void *, dim3, dim3, void **, size_t, void *);

thread_local bool is_counting = false;
thread_local long locks = 0;
thread_local long bytes = 0;

// The CPU device has locks of its own.
bool is_counted(void *caller) {
  Dl_info place;
  return is_counting && dladdr(caller, &place) != 0 && strstr(place.dli_fname, "libhostrpc.so");
}

#define COUNT_LOCKS(name, Lock)                                      \
  extern "C" int name(Lock *lock) noexcept {                         \
    static const auto real = (int (*)(Lock *))dlsym(RTLD_NEXT, #name); \
    locks += is_counted(__builtin_return_address(0));                \
    return real(lock);                                               \
  }
COUNT_LOCKS(pthread_mutex_lock, pthread_mutex_t)
COUNT_LOCKS(pthread_rwlock_rdlock, pthread_rwlock_t)

#ifndef __CUDA_ARCH__
void *operator new(size_t size) {
  if (is_counted(__builtin_return_address(0))) bytes += size;
  return malloc(size);
}
#endif

__global__ void print_if(const char *name) {
  if (name != nullptr) printf("%s", name);
}

// The device leaves a string to the host unless its tables have it.
__global__ void measure(const char *text, size_t *length) { *length = strlen(text); }

void launch_counted(int times) {
  locks = bytes = 0;
  is_counting = true;
  for (int i = 0; i < times; ++i) print_if<<<1, 1>>>(nullptr);
  is_counting = false;
  cudaDeviceSynchronize();
}

long bytes_after_allocating(int more_live) {
  void *block;
  for (int i = 0; i < more_live; ++i) cudaMalloc(&block, 64);
  launch_counted(1);
  cudaMalloc(&block, 1 << 16);
  launch_counted(1);
  const long after_malloc = bytes;
  cudaFree(block);
  launch_counted(1);
  return after_malloc + bytes;
}

void cost() {
  launch_counted(1);
  printf("a first launch takes locks: %d\n", locks != 0);
  const auto later = [] {
    for (int i = 0; i < 3; ++i) launch_counted(1);
    launch_counted(50);
    printf("%ld locks in later ones\n", locks);
  };
  later();
  std::thread(later).join();

  const long among_few = bytes_after_allocating(10);
  printf("more live blocks take more memory: %d\n", bytes_after_allocating(5000) > 2 * among_few);

  size_t *length;
  char *text;
  cudaMallocHost(&length, sizeof *length);
  cudaMalloc(&text, 1 << 20);
  cudaMemcpy(text + (1 << 19), "four", 5, cudaMemcpyHostToDevice);
  measure<<<1, 1>>>(text + (1 << 19), length);
  cudaDeviceSynchronize();
  hostrpc_statistics calls;
  hostrpc_read_statistics(nullptr, &calls);
  if (*length == 4 && calls.calls == 0) puts("a new block is in the tables");
}

__global__ void keep_silent(volatile int *is_released) {
  if (arrive() == 0) return;
  while (*is_released == 0) continue;
}

__global__ void keep_silent_unseen(volatile int *is_released) {
  if (hostrpc::call<arrive>() == 0) return;
  while (*is_released == 0) continue;
}

int *is_released;
cudaStream_t stream, other;

void set_up() {
  cudaMallocHost(&is_released, sizeof *is_released);
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
}

void release() { __atomic_store_n(is_released, 1, __ATOMIC_RELEASE); }

// The service thread has to sleep again after `finish`, with any setting.
template <typename Launch, typename Finish>
void watch(const char *name, Launch launch, Finish finish) {
  *is_released = 0;
  launch();
  cudaStreamSynchronize(other);
  report_waiting(name);
  release();
  finish();
  await_sleep();
}

void wait() {
  set_up();
  const auto in = [](cudaStream_t chosen) {
    return [=] { keep_silent<<<1, 1, 0, chosen>>>(is_released); };
  };
  const auto wait_for_stream = [] { cudaStreamSynchronize(stream); };
  watch("device", in(stream), cudaDeviceSynchronize);
  watch("stream", in(stream), wait_for_stream);
  int *word;
  cudaMalloc(&word, sizeof *word);
  watch("copy", in(nullptr), [&] { cudaMemcpy(is_released, word, 4, cudaMemcpyDeviceToHost); });

  cudaGraph_t graph;
  cudaGraphExec_t ready;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  in(stream)();
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&ready, graph);
  cudaDeviceSynchronize();
  await_sleep();
  watch("graph", [&] { cudaGraphLaunch(ready, stream); }, wait_for_stream);
  watch("reset", in(stream), cudaDeviceReset);

  set_up();
  *is_released = 0;
  hostrpc::init();
  cudaDeviceSynchronize();
  void *arguments[] = {&is_released};
  __real_cudaLaunchKernel((const void *)keep_silent_unseen, 1, 1, arguments, 0, nullptr);
  report_waiting("unseen");
  release();
}

void block() {
  set_up();
  *is_released = 0;
  std::thread launcher([] { keep_silent<<<1, 1, 0, stream>>>(is_released); });
  report_waiting("blocking");
  release();
  launcher.join();
}

int main(int, char **argv) {
  hostrpc_enable_statistics();
  if (strcmp(argv[1], "cost") == 0) cost();
  if (strcmp(argv[1], "wait") == 0) wait();
  if (strcmp(argv[1], "block") == 0) block();
  return cudaDeviceSynchronize();
}
