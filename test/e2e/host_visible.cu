// Calls are in order with what the host can see of a kernel without a call: flags, and pinned
// memory that a function finds by itself. A call that has returned also survives a fault.
// processes: 4
#include <hostrpc/collective.h>
#include <hostrpc/contract.h>
#include <hostrpc/hostrpc.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstring>
#include <string>

#include "parts/await.h"
#include "parts/scenarios.h"

// ---- Flags ----

static std::atomic<int> lines_written;

// Slow enough that a flag which does not wait comes first.
static FILE *open_slow_stream() {
  const auto write = [](void *, const char *, size_t size) {
    usleep(10000);
    ++lines_written;
    return static_cast<ssize_t>(size);
  };
  FILE *file = fopencookie(nullptr, "w", {nullptr, write, nullptr, nullptr});
  setvbuf(file, nullptr, _IOLBF, 0);
  return file;
}

using Flag = volatile int *;
__device__ int arrivals;

__global__ void by_store(FILE *file, Flag flag) {
  fputs("line\n", file);
  *flag = 1;
}

__global__ void by_atomic(FILE *file, Flag flag) {
  fputs("line\n", file);
  atomicAdd_system(const_cast<int *>(flag), 1);
}

__global__ void by_assembly(FILE *file, Flag flag) {
  fputs("line\n", file);
  asm volatile("st.relaxed.sys.b32 [%0], %1;" : : "l"(flag), "r"(1) : "memory");
}

__device__ __noinline__ void set(Flag flag) { *flag = 1; }
__device__ __noinline__ void print_line(FILE *file) { fputs("line\n", file); }

__global__ void by_helpers(FILE *file, Flag flag) {
  print_line(file);
  set(flag);
}

__global__ void after_barrier(FILE *file, Flag flag) {
  if (threadIdx.x == 40) fputs("line\n", file);
  __syncthreads();
  if (threadIdx.x == 0) *flag = 1;
}

__global__ void by_last_block(FILE *file, Flag flag) {
  if (blockIdx.x == 0) fputs("line\n", file);
  __threadfence();
  if (atomicAdd(&arrivals, 1) + 1 != static_cast<int>(gridDim.x)) return;
  __threadfence();
  *flag = 1;
}

// The host function has the service thread until the flag is set, and the line is queued behind it.
void await_flag(HOSTRPC(handle) Flag flags) {
  flags[1] = 1;
  await("the flag is set", [=] { return flags[0] != 0; });
}

__global__ void beside_a_waiter(FILE *file, Flag flags) {
  if (threadIdx.x == 0) await_flag(flags);
  if (threadIdx.x == 32) {
    while (flags[1] == 0) continue;
    fputs("line\n", file);
    atomicExch(&arrivals, -1);
  }
  if (threadIdx.x == 64) {
    while (atomicAdd(&arrivals, 0) != -1) continue;
    flags[0] = 1;
  }
}

static int test_flags() {
  FILE *file = open_slow_stream();
  int *pinned, *managed;
  cudaMallocHost(&pinned, 2 * sizeof(int));
  cudaMallocManaged(&managed, sizeof(int));
  const auto show = [&](const char *title, auto kernel, int blocks, int threads, Flag flag) {
    *flag = lines_written = 0;
    kernel<<<blocks, threads>>>(file, flag);
    await("the flag is set", [=] { return *flag != 0; });
    printf("%s: %d\n", title, lines_written.load());
    cudaDeviceSynchronize();
  };
  show("a volatile store", by_store, 1, 1, pinned);
  show("an atomic", by_atomic, 1, 1, pinned);
  show("assembly", by_assembly, 1, 1, pinned);
  show("helpers", by_helpers, 1, 1, pinned);
  show("after a barrier", after_barrier, 1, 64, pinned);
  show("the last block", by_last_block, 3, 1, pinned);
  int shares_managed = 0;
  cudaDeviceGetAttribute(&shares_managed, cudaDevAttrConcurrentManagedAccess, 0);
  show("managed memory", by_store, 1, 1, shares_managed != 0 ? managed : pinned);
  pinned[0] = pinned[1] = 0;
  beside_a_waiter<<<1, 96>>>(file, pinned);
  printf("a line that is not ordered does not hold up the flag: %d\n", cudaDeviceSynchronize());
  return 0;
}

// ---- Memory that the function finds by itself ----

constexpr int kRounds = 100;
static int *box;
static int wrong_on_host;
__device__ int wrong_on_device;

int read_box() { return *box; }
void write_box(int value) { *box = value; }
int read_box_for(FILE *, const char *) { return *box; }
HOSTRPC(no_wait) void expect_in_box(int value) { wrong_on_host += *box != value ? 1 : 0; }
HOSTRPC(no_wait) void put_in_box(int value) { *box = value; }

__device__ void check(bool holds) {
  if (!holds) atomicAdd(&wrong_on_device, 1);
}

__global__ void stores_then_calls(int *mine) {
  for (int i = 1; i <= kRounds; ++i) {
    *mine = i;
    check(read_box() == i);
    *mine = -i;
    check(read_box_for(stdout, "literal") == -i);
  }
}

__global__ void calls_then_loads(int *mine) {
  for (int i = 1; i <= kRounds; ++i) {
    write_box(i);
    check(*mine == i);
  }
}

__device__ __noinline__ int read_in_helper() { return read_box(); }
__device__ __noinline__ void write_in_helper(int value) { write_box(value); }

__global__ void through_helpers(int *mine) {
  for (int i = 1; i <= kRounds; ++i) {
    *mine = i;
    check(read_in_helper() == i);
    write_in_helper(-i);
    check(*mine == -i);
  }
}

// No path leads from the store to the call, or from the call to the load.
__global__ void across_barriers(int *mine) {
  if (threadIdx.x < 32) {
    for (int i = 1; i <= kRounds; ++i) {
      __barrier_sync(0);
      if (threadIdx.x == 0) write_box(-read_box());
      __barrier_sync(0);
    }
  } else {
    for (int i = 1; i <= kRounds; ++i) {
      if (threadIdx.x == 40) *mine = i;
      __barrier_sync(0);
      __barrier_sync(0);
      if (threadIdx.x == 40) check(*mine == -i);
    }
  }
}

__global__ void without_waiting(int *mine) {
  for (int i = 1; i <= kRounds; ++i) {
    *mine = i;
    expect_in_box(i);
    *mine = 0;
    put_in_box(-i);
    check(*mine == -i);
  }
}

__global__ void without_waiting_in_helper(int *mine) {
  for (int i = 1; i <= kRounds; ++i) {
    [=]() __attribute__((noinline)) { put_in_box(i); }();
    check(*mine == i);
  }
}

__global__ void as_teams(int *mine) {
  for (int i = 1; i <= kRounds; ++i) {
    if (threadIdx.x == 7) *mine = i;
    check(hostrpc::warp_call<read_box>() == i);
    hostrpc::block_call<write_box>(-i);
    if (threadIdx.x == 7) check(*mine == -i);
  }
}

__global__ void through_the_header(int *mine) {
  for (int i = 1; i <= kRounds; ++i) {
    *mine = i;
    check(hostrpc::call<read_box>() == i);
    hostrpc::call_by_name<void(int)>("write_box", -i);
    check(*mine == -i);
  }
}

static int test_memory() {
  hostrpc::register_function("write_box", write_box);
  hostrpc::init();
  cudaMallocHost(&box, sizeof *box);
  const auto show = [](const char *title, auto kernel, int threads) {
    int wrong = wrong_on_host = *box = 0;
    cudaMemcpyToSymbol(wrong_on_device, &wrong, sizeof wrong);
    kernel<<<1, threads>>>(box);
    const cudaError_t status = cudaMemcpyFromSymbol(&wrong, wrong_on_device, sizeof wrong);
    printf("%s: %d wrong, status %d\n", title, wrong + wrong_on_host, status);
  };
  show("stores, then calls", stores_then_calls, 1);
  show("calls, then loads", calls_then_loads, 1);
  show("helpers", through_helpers, 1);
  show("barriers", across_barriers, 64);
  show("no_wait", without_waiting, 1);
  show("no_wait in a helper", without_waiting_in_helper, 1);
  show("teams", as_teams, 32);
  show("the header", through_the_header, 1);
  return 0;
}

// ---- Faults ----

// The other warps are in the midst of their messages when the first one faults.
__global__ void crash_in_a_crowd(FILE *file, FILE *others, int *nowhere) {
  constexpr int kLines = 20;
  if (threadIdx.x >= 32) {
    for (int i = 0; i < 100000; ++i) fprintf(others, "%d %d\n", i, threadIdx.x);
  } else if (threadIdx.x == 0) {
    for (int i = 0; i < kLines; ++i) fprintf(file, "%d%c", i, i + 1 < kLines ? ' ' : '\n');
    *nowhere = 1;
  }
}

static int test_fault() {
  crash_in_a_crowd<<<1, 128>>>(stdout, fopen("/dev/null", "w"), nullptr);
  printf("failed: %d\n", cudaDeviceSynchronize() != cudaSuccess);
  return 0;
}

int main(int argc, char **argv) {
  return run_scenarios(
      argc, argv, {{"flags", test_flags}, {"memory", test_memory}, {"fault", test_fault, "", "^"}});
}
