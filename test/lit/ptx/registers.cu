// An untaken fprintf costs a kernel no more than an untaken CUDA printf (docs/internals/cold-calls.md).
// RUN: rm -rf %t && mkdir %t
// RUN: %cxx-gpu -O3 -DHOST_CALL -Xcuda-ptxas -v --hostrpc-keep=%t %s -o %t.exe 2> %t/sm_90.log
// RUN: clang++ --offload-arch=sm_90 --cuda-path=%cuda -Wno-unknown-cuda-version -O3 -Xcuda-ptxas -v \
// RUN:   --cuda-device-only --no-offload-new-driver -c %s -o %t/plain.cubin 2> %t/plain.log
// RUN: %python -B %S/compare_costs.py %t/sm_90 %t/plain | FileCheck %s
// CHECK: after_buffer_32: no worse (registers 32/
// CHECK-NEXT: after_scalar_56: no worse (registers 56/
// CHECK-NEXT: bounded_by_threads: no worse
// CHECK-NEXT: histogram: {{.*}} (registers 32/{{[0-9]+}}, spills 0/
// CHECK-NEXT: inside_buffer_230: no worse
// CHECK-NEXT: inside_buffer_64: no worse
// CHECK-NEXT: inside_scalar_128: no worse
// CHECK-NEXT: inside_scalar_40: no worse

// A small kernel gets room for the copy loops, but still launches with 1024 threads, and keeps
// within its launch bounds.
// CHECK-NEXT: small_bounded: {{.*}} (registers 32/
// CHECK-NEXT: small_buffer: more registers (registers 40/
// CHECK-NEXT: tiled: no worse

// The controls take away the limit, the parking, and the alignment of what was parked.
// DEFINE: %{compare} = %cuda/bin/ptxas -arch=sm_90 -v %t/control.ptx -o %t/control.cubin
// DEFINE: %{verdict} = 2> %t/control.log && %python -B %S/compare_costs.py %t/control %t/plain
// RUN: grep -v maxnreg %t/sm_90.ptx > %t/control.ptx
// RUN: %{compare} -e after_buffer_32 %{verdict} | grep 'more registers'
// RUN: sed '/\.entry inside_scalar_40/,/^}/{/[dt]\.local/d}' %t/sm_90.ptx > %t/control.ptx
// RUN: %{compare} -e inside_scalar_40 %{verdict} | grep 'more spills'
// RUN: sed -E '/\.entry tiled/,/^}/s/(and\.b64.*), -(8|16);/\1, -1;/' %t/sm_90.ptx > %t/control.ptx
// RUN: %{compare} -e tiled %{verdict} | grep 'more.* shared-loads'

// A lower limit of the user's stands, also in a debug build.
// RUN: %cxx-gpu -O0 -g -DHOST_CALL -DONLY_SMALL -Xcuda-ptxas -v %s -o %t.exe 2>&1 \
// RUN:   | FileCheck %s --check-prefix=DEBUG
// RUN: %cxx-gpu -O2 -DHOST_CALL -DONLY_SMALL -Xcuda-ptxas -v -Xcuda-ptxas --maxrregcount=40 %s \
// RUN:   -o %t.exe 2>&1 | FileCheck %s --check-prefix=OPTION
// DEBUG: Used {{[1-5][0-9]|6[0-4]}} registers
// OPTION: Used 40 registers
#include <cstdio>

#ifdef HOST_CALL
#define PRINT(...) fprintf(stderr, __VA_ARGS__)
#else
#define PRINT(...) printf(__VA_ARGS__)
#endif

enum Place { inside, after };
enum Argument { scalar, buffer };

template <Argument kArgument>
__device__ __forceinline__ void check(const char *name, int round, float value) {
  if (value >= 0) return;
  if (kArgument == scalar) PRINT("%d %f\n", round, value);
  if (kArgument == buffer) PRINT("%s %f\n", name, value);
}

// Needs about `kRegisters` by itself.
template <Place kPlace, Argument kArgument, int kRegisters>
__device__ __forceinline__ void iterate(const char *name, float *values, int rounds) {
  constexpr int kLive = kRegisters - 8;
  float live[kLive];
#pragma unroll
  for (int i = 0; i < kLive; ++i) live[i] = values[i * 1024 + threadIdx.x];
#pragma unroll 1
  while (rounds--) {
#pragma unroll
    for (int i = 0; i < kLive; ++i) live[i] = live[i] * live[(i + 7) % kLive] + 1;
    if (kPlace == inside) check<kArgument>(name, rounds, live[0]);
  }
#pragma unroll
  for (int i = 0; i < kLive; ++i) values[i * 1024 + threadIdx.x] = live[i];
  if (kPlace == after) check<kArgument>(name, rounds, live[0]);
}

#define KERNEL(kernel, ...)                                                    \
  extern "C" __global__ void kernel(const char *name, float *values, int rounds) { \
    iterate<__VA_ARGS__>(name, values, rounds);                                \
  }
#define CASE(place, argument, size) KERNEL(place##_##argument##_##size, place, argument, size)
#define CASES(size) \
  CASE(inside, scalar, size) CASE(inside, buffer, size) CASE(after, scalar, size) CASE(after, buffer, size)

#ifdef EVERY_CASE  // For the table in the docs.
// clang-format off
CASES(32) CASES(40) CASES(56) CASES(64) CASES(96) CASES(128) CASES(168) CASES(230)
// clang-format on
#else
KERNEL(small_buffer, after, buffer, 12)
#endif

#if !defined(EVERY_CASE) && !defined(ONLY_SMALL)
CASE(after, buffer, 32)
CASE(after, scalar, 56)
CASE(inside, buffer, 64)
CASE(inside, buffer, 230)
CASE(inside, scalar, 40)
CASE(inside, scalar, 128)
KERNEL(__launch_bounds__(1024, 2) small_bounded, after, buffer, 12)
KERNEL(__launch_bounds__(128) bounded_by_threads, inside, scalar, 96)

// Each atomic could be a flag for the host, which a thread that has printed must check.
extern "C" __global__ void histogram(const float *values, unsigned *bins, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    check<scalar>(nullptr, i, values[i]);
    atomicAdd(&bins[static_cast<int>(values[i])], 1);
  }
}

// ptxas merges these loads from shared memory only while it can see their alignment.
extern "C" __global__ void tiled(const float *in, float *out, int rounds) {
  __shared__ float rows[16][64], columns[16][64];
  const int x = threadIdx.x % 16, y = threadIdx.x / 16;
  float sums[16] = {};
  for (int round = 0; round < rounds; ++round, in += 2048) {
    for (int i = 0; i < 4; ++i) {
      rows[x][4 * y + i] = in[4 * threadIdx.x + i];
      columns[y][4 * x + i] = in[4 * threadIdx.x + i + 1024];
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 256; ++i)
      sums[i % 16] += rows[i / 16][4 * y + i % 4] * columns[i / 16][4 * x + i / 4 % 4];
    check<scalar>(nullptr, round, sums[0]);
    __syncthreads();
  }
  for (int i = 0; i < 16; ++i) out[i * 256 + threadIdx.x] = sums[i];
}
#endif

int main() {}
