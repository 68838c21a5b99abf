// Host functions act on device memory one after another, however many threads call them at once.
// processes: 2
#include <hostrpc/collective.h>
#include <hostrpc/contract.h>
#include <hostrpc/hostrpc.h>

#include <cstring>

#include "parts/require.h"
#include "parts/scenarios.h"

constexpr int kBlocks = 3;
constexpr int kBlockThreads = 70;
constexpr int kThreads = kBlocks * kBlockThreads;

// None of these is atomic: each call has the bytes to itself.
int take_ticket(int *counter) { return (*counter)++; }
// Another definition could replace a weak one, so the link does not read its code.
[[gnu::weak]] void add_unseen(long *total, int amount) { *total += amount; }
void add_to_pair(HOSTRPC(inout(2)) int *pair) {
  ++pair[0];
  pair[1] += 256;
}
void put(int *slots, int index) { slots[index] = index + 1; }
void grow(HOSTRPC(inout) int *size, HOSTRPC(inout(*size + 1)) char *to) { to[(*size)++] = 'x'; }
void add_to_all(int *values, int count) {
  for (int i = 0; i < count; ++i) ++values[i];
}

// The host remembers what it last wrote, so a reader can tell whether it has been given older
// bytes. The pair is only for one service thread, as their host state has no lock.
int last_written = 0;
void overwrite(HOSTRPC(out(1, 1)) int *value) { *value = ++last_written; }
bool is_current(HOSTRPC(in) const int *value) { return *value == last_written; }

constexpr int kManyValues = 6000;  // Too many for one reply.

struct State {
  int counter;
  int times_drawn[kThreads];
  int shared_totals[kBlocks];
  int stale_reads;
  int by_block;
};

__device__ long total;
__device__ long total_by_header;
__device__ int pair[2];
__device__ int slots[kThreads];
__device__ int text_size;
__device__ char text[kThreads + 1];
__device__ int latest;
__device__ int many[kManyValues];
__device__ unsigned seed = 1;

__global__ void update(State *state, bool has_one_server) {
  const int thread = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  // Every block has this at the same address.
  __shared__ int in_block;
  if (threadIdx.x == 0) in_block = 0;
  __syncthreads();

  atomicAdd(&state->times_drawn[take_ticket(&state->counter) % kThreads], 1);
  take_ticket(&in_block);
  add_unseen(&total, thread);
  add_to_pair(pair);
  put(slots, thread);
  grow(&text_size, text);
  hostrpc::call<add_unseen>(hostrpc::span(&total_by_header, 1), 2);
  rand_r(&seed);
  if (thread % 35 == 0) add_to_all(many, kManyValues);
  if (has_one_server) {
    overwrite(&latest);
    if (!is_current(&latest)) atomicAdd(&state->stale_reads, 1);
  }
  hostrpc::block_call<take_ticket>(&state->by_block);

  // What a thread stores after the calls is not undone by what they wrote.
  if (threadIdx.x == 0) in_block += 1000;
  __syncthreads();
  take_ticket(&in_block);
  __syncthreads();
  if (threadIdx.x == 0) state->shared_totals[blockIdx.x] = in_block;
}

template <typename T>
__device__ int count_equal(const T *values, int count, T wanted) {
  int equal = 0;
  for (int i = 0; i < count; ++i) equal += values[i] == wanted ? 1 : 0;
  return equal;
}

__global__ void report(const State *state, unsigned last_seed, int last_value) {
  printf("%d tickets, %d drawn once\n", state->counter,
         count_equal(state->times_drawn, kThreads, 1));
  printf("%d blocks counted their own\n",
         count_equal(state->shared_totals, kBlocks, 1000 + 2 * kBlockThreads));
  printf("totals %ld %ld, pair %d %d, by block %d\n", total, total_by_header, pair[0], pair[1],
         state->by_block);
  int in_place = 0;
  for (int i = 0; i < kThreads; ++i) in_place += slots[i] == i + 1 ? 1 : 0;
  printf("%d slots, %d letters of %d\n", in_place, count_equal(text, kThreads, 'x'), text_size);
  printf("%d large values\n", count_equal(many, kManyValues, kThreads / 35));
  printf("seed is the host's: %d\n", static_cast<int>(seed == last_seed));
  printf("%d stale reads, last write kept: %d\n", state->stale_reads,
         static_cast<int>(latest == last_value));
}

template <bool kHasOneServer>
int run() {
  State *state = nullptr;
  REQUIRE_CUDA(cudaMalloc(&state, sizeof *state));
  REQUIRE_CUDA(cudaMemset(state, 0, sizeof *state));
  hostrpc::init();
  update<<<kBlocks, kBlockThreads>>>(state, kHasOneServer);
  REQUIRE_CUDA(cudaDeviceSynchronize());
  unsigned last_seed = 1;
  for (int i = 0; i < kThreads; ++i) rand_r(&last_seed);
  report<<<1, 1>>>(state, last_seed, last_written);
  return cudaDeviceSynchronize();
}

int main(int argc, char **argv) {
  return run_scenarios(argc, argv,
                       {{"one service thread", run<true>},
                        {"four service threads", run<false>, "HOSTRPC_THREADS=4"}});
}
