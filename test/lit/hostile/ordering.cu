// Message passing between a kernel and the host. Hostile mode must break what PTX leaves unordered,
// and nothing else.
//
// A host thread would see a delayed store only if Linux ran it during the delay. So the host's part
// is played by kernels of a library that is linked without --hostrpc-hostile. They see pinned memory
// as the host does, and take turns with the other lanes on the device's one worker.
// RUN: %cxx-cpu -std=c++20 -O2 -DHOST_PART -shared -fPIC %s -o %t.so
// RUN: %cxx-cpu -std=c++20 -O2 --hostrpc-hostile %s %t.so -o %t
// RUN: env HOSTRPC_HOSTILE=1 %run %t | FileCheck %s --match-full-lines
// RUN: %cxx-cpu -std=c++20 -O0 --hostrpc-hostile %s %t.so -o %t
// RUN: env HOSTRPC_HOSTILE=2 %run %t | FileCheck %s --match-full-lines
#include <stdio.h>

#include "../../e2e/parts/await.h"

constexpr int kRounds = 2000;
constexpr int kStop = kRounds + 1;

struct Page {
  alignas(64) int data;
  alignas(64) volatile int sent;
  alignas(64) volatile int answered;
  alignas(64) volatile int is_broken;
  alignas(64) volatile int has_host;
};

// Each launches the host's part of one direction.
void start_receiver(Page *page, cudaStream_t stream);
void start_sender(Page *page, cudaStream_t stream);

#ifdef HOST_PART

static __global__ void receive(volatile Page *page) {
  page->has_host = 1;
  for (int round = 1; page->answered != kStop; ++round) {
    while (page->sent != round) continue;
    page->is_broken = page->data != round;
    page->answered = page->is_broken || round == kRounds ? kStop : round;
  }
}

static __global__ void send(volatile Page *page) {
  page->has_host = 1;
  for (int round = 1; round <= kRounds; ++round) {
    page->data = round;
    page->sent = round;
    while (page->answered != round) continue;
  }
}

void start_receiver(Page *page, cudaStream_t stream) { receive<<<1, 1, 0, stream>>>(page); }
void start_sender(Page *page, cudaStream_t stream) { send<<<1, 1, 0, stream>>>(page); }

#else

// How the thread that touches the data passes the turn to the one that touches the flag, or back.
enum Link { kSameThread, kShuffle, kSyncWarp, kBarrier, kRelaxedFlag, kBlockFences, kDeviceFences };
// What the latter does beside its access of the flag.
enum Fence { kNone, kAtomicAdd, kDevice, kSystem, kPtxRelaxed, kPtxDevice, kPtxSystem, kBuiltin };

__device__ volatile int turn;
__device__ int counter;

__device__ unsigned partner_for(Link link) {
  if (link == kSameThread) return 0;
  if (link <= kSyncWarp) return 1;
  return link == kBarrier ? 32 : 64;
}

__device__ void fence_for(Link link) {
  if (link == kBlockFences) __threadfence_block();
  if (link == kDeviceFences) __threadfence();
}

__device__ void pass_turn(Link link, bool gives, int round) {
  if (link == kShuffle) __shfl_sync(3, round, 0);
  if (link == kSyncWarp) __syncwarp(3);
  if (link == kBarrier) __syncthreads();
  if (link < kRelaxedFlag) return;
  if (gives) fence_for(link), turn = round;
  while (turn != round) continue;
  if (!gives) fence_for(link);
}

__device__ void plain_fence(Fence fence) {
  if (fence == kAtomicAdd) atomicAdd(&counter, 1), atomicAdd_system(&counter, 1);
  if (fence == kDevice) __threadfence();
  if (fence == kSystem) __threadfence_system();
}

__device__ void set_flag(volatile int *flag, int value, Fence fence) {
  plain_fence(fence);
  switch (fence) {
    case kPtxRelaxed: asm volatile("st.relaxed.sys.u32 [%0], %1;" ::"l"(flag), "r"(value)); break;
    case kPtxDevice: asm volatile("st.release.gpu.u32 [%0], %1;" ::"l"(flag), "r"(value)); break;
    case kPtxSystem: asm volatile("st.release.sys.u32 [%0], %1;" ::"l"(flag), "r"(value)); break;
    case kBuiltin: __atomic_store_n(flag, value, __ATOMIC_RELEASE); break;
    default: *flag = value;
  }
}

__device__ void await_flag(volatile int *flag, int wanted, Fence fence) {
  for (int got = 0; got < wanted;) {
    switch (fence) {
      case kPtxRelaxed: asm volatile("ld.relaxed.sys.u32 %0, [%1];" : "=r"(got) : "l"(flag)); break;
      case kPtxDevice: asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(got) : "l"(flag)); break;
      case kPtxSystem: asm volatile("ld.acquire.sys.u32 %0, [%1];" : "=r"(got) : "l"(flag)); break;
      case kBuiltin: got = __atomic_load_n(flag, __ATOMIC_ACQUIRE); break;
      default: got = *flag;
    }
  }
  plain_fence(fence);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);  // The compiler must not be what makes data stale.
}

__global__ void to_host(Page *page, Link link, Fence fence) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x, partner = partner_for(link);
  if (id != 0 && id != partner) return;
  for (int round = 1, answered = 0; answered != kStop; ++round) {
    if (id == 0) page->data = round;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    pass_turn(link, id == 0, round);
    if (id == partner) set_flag(&page->sent, round, fence);
    while (answered < round) answered = page->answered;
  }
}

__global__ void from_host(Page *page, Link link, Fence fence) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x, partner = partner_for(link);
  if (id != 0 && id != partner) return;
  for (int round = 1; round <= kRounds; ++round) {
    if (id == partner) await_flag(&page->sent, round, fence);
    pass_turn(link, id == partner, round);
    if (id != 0) continue;
    if (page->data != round) page->is_broken = 1;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    page->answered = round;
  }
}

static bool is_broken(void (*start_host)(Page *, cudaStream_t), void (*kernel)(Page *, Link, Fence),
                      Link link, Fence fence) {
  Page *page;
  cudaMallocHost(&page, sizeof *page);
  page->data = page->sent = page->answered = page->is_broken = page->has_host = 0;
  const int zero = 0;
  cudaMemcpyToSymbol(turn, &zero, sizeof zero);
  cudaStream_t beside;
  cudaStreamCreateWithFlags(&beside, cudaStreamNonBlocking);
  start_host(page, beside);
  await("the host's part runs", [&] { return page->has_host != 0; });
  kernel<<<2, 64>>>(page, link, fence);
  if (cudaDeviceSynchronize() != cudaSuccess || page->answered < kRounds) abort();
  cudaStreamDestroy(beside);
  return page->is_broken;
}

static void show(const char *title, Link link, Fence fence) {
  printf("%s: stores %s, ", title,
         is_broken(start_receiver, to_host, link, fence) ? "reordered" : "in order");
  printf("loads %s\n", is_broken(start_sender, from_host, link, fence) ? "stale" : "fresh");
}
#define SHOW(link, fence) show(#link " " #fence, link, fence)

int main() {
  SHOW(kSameThread, kNone);        // CHECK: kSameThread kNone: stores reordered, loads stale
  SHOW(kSameThread, kAtomicAdd);   // CHECK: kSameThread kAtomicAdd: stores reordered, loads stale
  SHOW(kSameThread, kDevice);      // CHECK: kSameThread kDevice: stores reordered, loads stale
  SHOW(kSameThread, kPtxRelaxed);  // CHECK: kSameThread kPtxRelaxed: stores reordered, loads stale
  SHOW(kSameThread, kPtxDevice);   // CHECK: kSameThread kPtxDevice: stores reordered, loads stale
  SHOW(kSameThread, kSystem);      // CHECK: kSameThread kSystem: stores in order, loads fresh
  SHOW(kSameThread, kPtxSystem);   // CHECK: kSameThread kPtxSystem: stores in order, loads fresh
  SHOW(kSameThread, kBuiltin);     // CHECK: kSameThread kBuiltin: stores in order, loads fresh

  SHOW(kBarrier, kNone);         // CHECK: kBarrier kNone: stores reordered, loads stale
  SHOW(kShuffle, kSystem);       // CHECK: kShuffle kSystem: stores reordered, loads stale
  SHOW(kRelaxedFlag, kSystem);   // CHECK: kRelaxedFlag kSystem: stores reordered, loads stale
  SHOW(kBlockFences, kSystem);   // CHECK: kBlockFences kSystem: stores reordered, loads stale
  SHOW(kSyncWarp, kSystem);      // CHECK: kSyncWarp kSystem: stores in order, loads fresh
  SHOW(kBarrier, kSystem);       // CHECK: kBarrier kSystem: stores in order, loads fresh
  SHOW(kDeviceFences, kSystem);  // CHECK: kDeviceFences kSystem: stores in order, loads fresh
}

#endif
