// An untaken chain costs no more registers than an untaken printf of the same values, be that CUDA's
// or the host's.
// RUN: rm -rf %t && mkdir -p %t/chain %t/printf
// RUN: %cxx-gpu -O3 -DCHAIN -Xcuda-ptxas -v --hostrpc-keep=%t/chain %s -o %t.exe 2> %t/chain/sm_90.log
// RUN: %cxx-gpu -O3 -Xcuda-ptxas -v --hostrpc-keep=%t/printf %s -o %t.exe 2> %t/printf/sm_90.log
// RUN: clang++ --offload-arch=sm_90 --cuda-path=%cuda -Wno-unknown-cuda-version -O3 -Xcuda-ptxas -v \
// RUN:   --cuda-device-only --no-offload-new-driver -c %s -o %t/plain.cubin 2> %t/plain.log
// RUN: %python -B %S/compare_costs.py %t/chain/sm_90 %t/printf/sm_90 | FileCheck %s
// RUN: %python -B %S/compare_costs.py %t/chain/sm_90 %t/plain | FileCheck %s
// CHECK: needs_128: no worse
// CHECK-NEXT: needs_40: no worse
#include <cstdio>
#include <iomanip>
#include <iostream>

template <int kRegisters>
__device__ __forceinline__ void iterate(float *values, int rounds) {
  constexpr int kLive = kRegisters - 8;
  float live[kLive];
#pragma unroll
  for (int i = 0; i < kLive; ++i) live[i] = values[i * 1024 + threadIdx.x];
#pragma unroll 1
  while (rounds--) {
#pragma unroll
    for (int i = 0; i < kLive; ++i) live[i] = live[i] * live[(i + 7) % kLive] + 1;
#ifdef CHAIN
    if (live[0] < 0) std::cout << "round " << std::setw(3) << rounds << ": " << live[0] << std::endl;
#else
    if (live[0] < 0) printf("round %3d: %g\n", rounds, live[0]);
#endif
  }
#pragma unroll
  for (int i = 0; i < kLive; ++i) values[i * 1024 + threadIdx.x] = live[i];
}

extern "C" __global__ void needs_40(float *values, int rounds) { iterate<40>(values, rounds); }
extern "C" __global__ void needs_128(float *values, int rounds) { iterate<128>(values, rounds); }

int main() {}
