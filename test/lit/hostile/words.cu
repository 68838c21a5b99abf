// What hostile mode may do to a single location, and when its stores must arrive.
// RUN: %cxx-cpu -std=c++20 -O2 --hostrpc-hostile %s -o %t
// RUN: env HOSTRPC_HOSTILE=1 %run %t | FileCheck %s --match-full-lines
// RUN: env HOSTRPC_HOSTILE=1 %run %t faults | FileCheck %s --match-full-lines --check-prefix=FAULT
// RUN: env HOSTRPC_HOSTILE=2 %run %t | FileCheck %s --match-full-lines
// RUN: env HOSTRPC_HOSTILE=2 %run %t faults | FileCheck %s --match-full-lines --check-prefix=FAULT
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <functional>

#include "../../e2e/parts/await.h"

using Pair = uint64_t __attribute__((ext_vector_type(2)));
constexpr uint64_t kBothHalves = 0x1'0000'0001;
constexpr uint64_t kRounds = 2000;
constexpr uint64_t kStop = ~uint64_t{0};

template <typename T>
static T *pinned(size_t count = 1) {
  void *memory;
  cudaMallocHost(&memory, count * sizeof(T));
  return static_cast<T *>(memset(memory, 0, count * sizeof(T)));
}

// Of a pair of words that both count up in each of their halves.
struct Sightings {
  bool torn_pair, torn_word, went_back;
  uint64_t last[2];

  __host__ __device__ void note(Pair pair) {
    torn_pair |= pair[0] != pair[1];
    for (int i = 0; i < 2; ++i) {
      torn_word |= pair[i] % kBothHalves != 0;
      went_back |= pair[i] < last[i];
      last[i] = pair[i];
    }
  }
  __host__ __device__ bool has_reached(uint64_t round) const {
    return last[0] == round * kBothHalves && last[1] == last[0];
  }
  void show(const char *title) const {
    printf("%s: torn pair %d, torn word %d, went back %d\n", title, torn_pair, torn_word, went_back);
  }
};

__global__ void count_up(volatile Pair *pair, volatile uint64_t *seen) {
  for (uint64_t round = 1; *seen != kStop; ++round) {
    *pair = round * kBothHalves;
    while (round % 2 == 0 && *seen < round) continue;
  }
}

__global__ void watch(volatile Pair *pair, volatile uint64_t *seen, Sightings *sightings) {
  for (uint64_t round = 1; round <= kRounds; *seen = round++) {
    while (!sightings->has_reached(round)) sightings->note(*pair);
  }
}

// Spins at first, so as to run beside the kernel. A yield would cost a busy machine's time slice.
template <typename Condition>
static void watch_until(const char *state, Condition holds) {
  for (int spins = 0; spins < 10'000; ++spins) {
    if (holds()) return;
  }
  await(state, holds);
}

static void test_tearing() {
  volatile Pair *pair = pinned<Pair>(2);
  volatile uint64_t *seen = pinned<uint64_t>(2);
  Sightings of_host{};
  count_up<<<1, 1>>>(pair, seen);
  // The host sees a torn pair only if it happens to look in time, so this goes on until it has.
  const auto deadline = std::chrono::steady_clock::now() + kAsLongAsAHang;
  const auto is_still_looking = [&] {
    return !of_host.torn_pair && std::chrono::steady_clock::now() < deadline;
  };
  for (uint64_t round = 2; round <= kRounds || is_still_looking(); *seen = round, round += 2) {
    watch_until("a round's stores arrive",
                [&] { return of_host.note(*pair), of_host.has_reached(round); });
  }
  *seen = kStop;
  of_host.show("stores");  // CHECK: stores: torn pair 1, torn word 0, went back 0

  Sightings *of_kernel = pinned<Sightings>();
  watch<<<1, 1>>>(++pair, ++seen, of_kernel);
  for (uint64_t round = 1; round <= kRounds; ++round) {
    *pair = round * kBothHalves;
    watch_until("the kernel sees a round", [&] { return *seen == round; });
  }
  cudaDeviceSynchronize();
  of_kernel->show("loads");  // CHECK: loads: torn pair 1, torn word 0, went back 0
}

constexpr int kShare = 701, kThreads = 40;

// Neighbours share words. Device memory is never delayed, so the same steps there are the model.
__global__ void scramble(uint8_t *bytes, uint64_t *hashes) {
  uint8_t *own = bytes + threadIdx.x * kShare;
  uint64_t state = threadIdx.x + 1;
  for (int i = 0; i < 1000; ++i) {
    state = state * 6364136223846793005 + own[state % kShare];
    const uint32_t at = (state >> 20) % 400, other = (state >> 30) % 400, size = (state >> 40) % 300;
    auto *word = reinterpret_cast<unsigned *>(reinterpret_cast<uintptr_t>(own + at + 3) & ~3ULL);
    struct [[gnu::packed]] Odd { uint64_t value; };
    switch (state >> 61) {
      case 0: own[at] = state >> 8; break;
      case 1: *word = state >> 8; break;
      case 2: reinterpret_cast<Odd *>(own + at)->value += state; break;
      case 3: __builtin_memmove(own + at, own + other, size); break;
      case 4: __builtin_memset(own + at, state >> 8, size % 20); break;
      case 5: *word += 1, state += atomicAdd(word, 3), state += *word; break;
      case 6: *word = 9, frexp(static_cast<double>(state >> 9), reinterpret_cast<int *>(word)); break;
      default: state += *word;
    }
  }
  hashes[threadIdx.x] = state;
}

static void test_own_stores() {
  uint8_t *bytes = pinned<uint8_t>(kShare * kThreads), *model;
  uint64_t *hashes = pinned<uint64_t>(2 * kThreads);
  cudaMallocManaged(&model, kShare * kThreads);
  memset(model, 0, kShare * kThreads);
  scramble<<<1, kThreads>>>(model, hashes);
  scramble<<<1, kThreads>>>(bytes, hashes + kThreads);
  cudaDeviceSynchronize();
  // CHECK: same reads 1, same bytes at the end 1
  printf("same reads %d, same bytes at the end %d\n",
         std::equal(hashes, hashes + kThreads, hashes + kThreads),
         memcmp(bytes, model, kShare * kThreads) == 0);
}

__global__ void store_and_crash(volatile uint64_t *words, int count, volatile int *nowhere, bool traps) {
  for (int i = 0; i < count; ++i) words[i] = 1;
  if (traps) __builtin_trap();
  *nowhere = 1;
}

// A hole is a lost store that a later one has passed.
enum Damage { kLoss = 1, kHole = 2, kNoFault = 4 };

static int damage_of_fault(int count, volatile int *nowhere, bool traps) {
  uint64_t *words = pinned<uint64_t>(count);
  store_and_crash<<<1, 1>>>(words, count, nowhere, traps);
  if (cudaDeviceSynchronize() == cudaSuccess) return kNoFault;
  return (std::count(words, words + count, 1) != count ? kLoss : 0) |
         (std::is_sorted(words, words + count, std::greater()) ? 0 : kHole);
}

// A fault lasts as long as its process. This one must not have used CUDA yet.
static void test_fault(const char *title, bool traps, uintptr_t nowhere = 0) {
  int damage = 0;
  for (int count = 700; count < 7000; count += 700) {
    if (fork() == 0) _exit(damage_of_fault(count, reinterpret_cast<int *>(nowhere), traps));
    int status;
    if (wait(&status) < 0 || !WIFEXITED(status) || WEXITSTATUS(status) == kNoFault) abort();
    damage |= WEXITSTATUS(status);
  }
  printf("%s: loss %d, hole %d\n", title, (damage & kLoss) != 0, (damage & kHole) != 0);
}

__global__ void store_and_hang(volatile uint64_t *words, int count) {
  for (int i = 0; i < count; ++i) words[i] = 1;
  while (true) __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static int test_faults() {
  test_fault("trap", true);             // FAULT: trap: loss 0, hole 0
  test_fault("illegal access", false);  // FAULT: illegal access: loss 1, hole 1
  test_fault("misaligned", false, 1);   // FAULT: misaligned: loss 1, hole 1
  return 0;
}

int main(int argc, char **) {
  if (argc > 1) return test_faults();
  test_tearing();
  test_own_stores();

  volatile uint64_t *words = pinned<uint64_t>(5000);
  store_and_hang<<<1, 1>>>(words, 5000);
  await("all stores arrive", [&] { return std::count(words, words + 5000, 1) == 5000; });
  puts("an endless loop holds nothing back");  // CHECK: an endless loop holds nothing back
  fflush(stdout);
  _exit(0);  // An exit would wait for the kernel.
}
