// What each kind of call costs on the bus, exactly, and that the host serves it with no allocation.
// Counts of zero are left out, and so are repeated polls of one word, which depend on timing.
// RUN: %cxx-cpu -O2 -c %s -o %t.o
// RUN: hostrpc-c++ --hostrpc-count-bus %t.o -o %t && %run %t | FileCheck %s --match-full-lines
// RUN: hostrpc-c++ --hostrpc-count-bus --hostrpc-always-wait %t.o -o %t
// RUN: %run %t | grep '^fprintf: round_trips=1000 '
#include <hostrpc/bus_counts.h>
#include <hostrpc/collective.h>
#include <hostrpc/contract.h>
#include <hostrpc/print.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <string_view>

static pthread_t service_thread;
static std::atomic<long> allocations;

extern "C" void *__libc_malloc(size_t);
extern "C" void *malloc(size_t size) noexcept {
  allocations += pthread_equal(pthread_self(), service_thread) != 0;
  return __libc_malloc(size);
}

void identify() { service_thread = pthread_self(); }
long next(long value) { return value + 1; }
void allocate() { void *volatile block = malloc(1); free(block); }
HOSTRPC(no_wait) void note(int) {}
static char *box;
long peek() { return *box; }
HOSTRPC(no_wait) void note_box(int value) { *box = value; }
long peek_at(HOSTRPC(handle) const char *place) { return *place; }
void increment(int *value) { ++*value; }

__device__ long sink;
__device__ int tally;
static FILE *file;

template <typename Body>
__global__ void run(Body body, FILE *file, char *buffer) { body(file, buffer); }

// The first launch lets the host's buffers grow.
template <typename Body>
void count(const char *title, int threads, char *buffer, Body body) {
  hostrpc_bus_counts counts{};
  for (int launch = 0; launch < 2; ++launch) {
    rewind(file);
    allocations = 0;
    run<<<1, threads>>>(body, file, buffer);
    cudaDeviceSynchronize();
    counts = hostrpc_take_bus_counts();
  }
  printf("%s:", title);
#define SHOW(field) counts.field != 0 && printf(" " #field "=%lu", counts.field)
  SHOW(round_trips), SHOW(fences), SHOW(atomics), SHOW(reads), SHOW(read_bytes), SHOW(writes), SHOW(written_bytes);
  if (allocations != 0) printf(" allocations=%ld", allocations.load());
  printf("\n");
}

#define COUNT(title, threads, buffer, ...) count(title, threads, buffer, [] __device__(FILE *file, char *bytes) { __VA_ARGS__; })

int main() {
  file = tmpfile();
  char *device, *pinned;
  cudaMalloc(&device, 1 << 20);
  cudaMemset(device, 'x', 1 << 20);
  cudaMemset(device + (1 << 20) - 1, 0, 1);
  cudaMallocHost(&pinned, 1 << 20);
  box = pinned;
  run<<<1, 1>>>([] __device__(FILE *, char *) { identify(); }, file, device);
  cudaDeviceSynchronize();

  // One pair for the header, and one for the value and its top byte.
  COUNT("scalar", 1, device, sink = next(1));
  // CHECK: scalar: round_trips=1 reads=1 read_bytes=16 writes=2 written_bytes=32
  COUNT("scalar, a warp", 32, device, sink = next(threadIdx.x));
  // CHECK-NEXT: scalar, a warp: round_trips=32 reads=32 read_bytes=512 writes=33 written_bytes=528
  COUNT("scalar, many laps", 1, device, for (int i = 0; i < 100000; ++i) sink = next(i));
  // CHECK-NEXT: scalar, many laps: round_trips=100000 reads=100000 read_bytes=1600000 writes=200000 written_bytes=3200000
  COUNT("allocating", 1, device, allocate());
  // CHECK-NEXT: allocating: round_trips=1 reads=1 read_bytes=16 writes=2 written_bytes=32 allocations=1

  // A function that may use pinned memory costs a fence only beside an access that may be to such.
  COUNT("may use, alone", 1, device, sink = peek());
  // CHECK-NEXT: may use, alone: round_trips=1 reads=1 read_bytes=16 writes=1 written_bytes=16
  COUNT("may use, after a store", 1, device, *bytes = 'x'; sink = peek());
  // CHECK-NEXT: may use, after a store: round_trips=1 fences=1 reads=1 read_bytes=16 writes=1 written_bytes=16
  COUNT("may use, before a load", 1, device, const long first = peek(); sink = first + *bytes);
  // CHECK-NEXT: may use, before a load: round_trips=1 fences=1 reads=1 read_bytes=16 writes=1 written_bytes=16
  COUNT("follows a handle", 1, pinned, *bytes = 'x'; sink = peek_at(bytes));
  // CHECK-NEXT: follows a handle: round_trips=1 fences=1 reads=1 read_bytes=16 writes=3 written_bytes=33

  // Each call's fence delivers it. The one read is the wait before the thread ends.
  COUNT("fprintf", 1, device, for (int i = 0; i < 1000; ++i) fprintf(file, "a format whose bytes stay on the host: %d\n", i));
  // CHECK-NEXT: fprintf: round_trips=1 fences=1000 reads=1 read_bytes=8 writes=2000 written_bytes=32000
  COUNT("fprintf, a warp", 32, device, for (int i = 0; i < 10; ++i) fprintf(file, "%d\n", i));
  // CHECK-NEXT: fprintf, a warp: round_trips=1 fences=320 reads=1 read_bytes=8 writes=640 written_bytes=10240
  COUNT("fprintf, atomicAdd", 1, device, for (int i = 0; i < 10; ++i) fprintf(file, "%d\n", atomicAdd(&tally, 1)));
  // CHECK-NEXT: fprintf, atomicAdd: round_trips=1 fences=10 reads=1 read_bytes=8 writes=20 written_bytes=320
  COUNT("fprintf, atomicAdd by pointer", 1, device, for (int i = 0; i < 10; ++i) fprintf(file, "%d\n", atomicAdd((int *)bytes, 0)));
  // CHECK-NEXT: fprintf, atomicAdd by pointer: round_trips=1 fences=10 reads=1 read_bytes=8 writes=20 written_bytes=320
  COUNT("fprintf not taken, a flag", 1, pinned, if (tally < 0) fprintf(file, "%d\n", 1); *(volatile char *)bytes = 0);
  // CHECK-NEXT: fprintf not taken, a flag: writes=1 written_bytes=1
  COUNT("fprintf, result used", 1, device, for (int i = 0; i < 10; ++i) sink = fprintf(file, "%d\n", i));
  // CHECK-NEXT: fprintf, result used: round_trips=10 reads=10 read_bytes=160 writes=20 written_bytes=320
  COUNT("fprintf, not taken", 32, device, if (*bytes == 0) fprintf(file, "%d\n", 1));
  // CHECK-NEXT: fprintf, not taken:
  COUNT("fprintf, then a result", 1, device, fprintf(file, "%d\n", 1); sink = ftell(file));
  // CHECK-NEXT: fprintf, then a result: round_trips=1 fences=1 reads=1 read_bytes=16 writes=4 written_bytes=64
  COUNT("a choice of literals", 1, device, for (int i = 0; i < 10; ++i) fputs(bytes[i] == 0 ? "a long literal that is not chosen" : "a long literal that is chosen", file));
  // CHECK-NEXT: a choice of literals: round_trips=1 fences=10 reads=1 read_bytes=8 writes=30 written_bytes=480
  COUNT("a device string", 1, device, for (int i = 0; i < 10; ++i) fprintf(file, "%.70s", bytes));
  // CHECK-NEXT: a device string: round_trips=1 fences=10 reads=1 read_bytes=8 writes=100 written_bytes=1600
  COUNT("print", 1, device, for (int i = 0; i < 10; ++i) hostrpc::println(file, "a format whose bytes stay on the host: {:>8} {:.2f}", i, 0.5F * i));
  // CHECK-NEXT: print: round_trips=1 fences=10 reads=1 read_bytes=8 writes=30 written_bytes=480
  COUNT("print, strings", 1, device, for (int i = 0; i < 10; ++i) hostrpc::print(file, "{} {} {}", "a literal", bytes + (1 << 20) - 8, std::string_view(bytes, 16)));
  // CHECK-NEXT: print, strings: round_trips=1 fences=10 reads=1 read_bytes=8 writes=140 written_bytes=2240
  COUNT("no_wait", 1, device, for (int i = 0; i < 10; ++i) note(i));
  // CHECK-NEXT: no_wait: round_trips=1 fences=10 reads=1 read_bytes=8 writes=20 written_bytes=320
  COUNT("no_wait, may use", 1, device, for (int i = 0; i < 10; ++i) note_box(bytes[i]));
  // CHECK-NEXT: no_wait, may use: round_trips=1 fences=10 reads=1 read_bytes=8 writes=20 written_bytes=320

  // Up to 128 bytes come with the message or the reply, with no fence. How often a poll reads the
  // output's cells depends on timing.
  COUNT("small fwrite", 1, device, sink = fwrite(bytes + 3, 1, 128, file));
  // CHECK-NEXT: small fwrite: round_trips=1 reads=1 read_bytes=16 writes=14 written_bytes=224
  COUNT("small fwrite, a warp", 32, device, sink = fwrite(bytes + threadIdx.x, 1, 128, file));
  // CHECK-NEXT: small fwrite, a warp: round_trips=32 reads=32 read_bytes=512 writes=448 written_bytes=7168
  COUNT("small fread", 1, device, sink = fread(bytes + 3, 1, 128, file));
  // CHECK-NEXT: small fread: round_trips=1 reads={{[0-9]+}} read_bytes={{[0-9]+}} writes=4 written_bytes=64
  COUNT("small write, after a store", 1, device, *bytes = 'x'; sink = write(-1, bytes, 8));
  // CHECK-NEXT: small write, after a store: round_trips=1 fences=2 {{.*}}
  COUNT("small fwrite, pinned", 1, pinned, sink = fwrite(bytes, 1, 128, file));
  // CHECK-NEXT: small fwrite, pinned: round_trips=1 fences=2 reads=1 read_bytes=16 writes=4 written_bytes=64

  // A release for staged bytes, an acquire for those that come back, and both for pinned memory.
  COUNT("fwrite", 1, device, sink = fwrite(bytes, 1, 4096, file));
  // CHECK-NEXT: fwrite: round_trips=1 fences=1 reads=1 read_bytes=16 writes=260 written_bytes=4160
  COUNT("fwrite, local", 1, device, alignas(16) char local[4096] = {*bytes}; sink = fwrite(local, 4, 1024, file));
  // CHECK-NEXT: fwrite, local: round_trips=1 fences=1 reads=1 read_bytes=16 writes=260 written_bytes=4160
  COUNT("fwrite, unaligned", 1, device, sink = fwrite(bytes + 3, 1, 4096, file));
  // CHECK-NEXT: fwrite, unaligned: round_trips=1 fences=1 reads=1 read_bytes=16 writes=261 written_bytes=4176
  COUNT("fread", 1, device, sink = fread(bytes, 1, 4096, file));
  // CHECK-NEXT: fread: round_trips=1 fences=1 reads=257 read_bytes=4112 writes=4 written_bytes=64
  COUNT("fwrite, pinned", 1, pinned, sink = fwrite(bytes, 1, 1 << 20, file));
  // CHECK-NEXT: fwrite, pinned: round_trips=1 fences=2 reads=1 read_bytes=16 writes=4 written_bytes=64
  COUNT("fread, pinned", 1, pinned, sink = fread(bytes, 1, 1 << 20, file));
  // CHECK-NEXT: fread, pinned: round_trips=1 fences=2 reads=1 read_bytes=16 writes=4 written_bytes=64
  COUNT("no contract", 32, device, int value = 0; increment(&value); sink = value);
  // CHECK-NEXT: no contract: round_trips=32 fences=32 reads={{[0-9]+}} read_bytes={{[0-9]+}} writes=97 written_bytes=1552

  COUNT("warp fwrite", 32, device, sink = hostrpc::warp_call<fwrite>(bytes, 1, 4096, file));
  // CHECK-NEXT: warp fwrite: round_trips=1 fences=1 reads=1 read_bytes=16 writes=260 written_bytes=4160
  COUNT("block fwrite", 256, device, sink = hostrpc::block_call<fwrite>(bytes, 1, 128 << 10, file));
  // CHECK-NEXT: block fwrite: round_trips=1 fences=1 reads=1 read_bytes=16 writes=8196 written_bytes=131136
  COUNT("block fread", 256, device, sink = hostrpc::block_call<fread>(bytes, 1, 128 << 10, file));
  // CHECK-NEXT: block fread: round_trips=1 fences=1 reads=8193 read_bytes=131088 writes=4 written_bytes=64
  COUNT("block fwrite, pinned", 256, pinned, sink = hostrpc::block_call<fwrite>(bytes, 1, 1 << 20, file));
  // CHECK-NEXT: block fwrite, pinned: round_trips=1 fences=2 reads=1 read_bytes=16 writes=4 written_bytes=64
}
