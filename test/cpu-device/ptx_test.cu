// Inline PTX: the language, and the headers that are written in it.
#include <cooperative_groups.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cub/device/device_scan.cuh>
#include <numeric>

#include "test/cpu-device/support.h"

namespace {

using Ptx = DeviceTest;

template <typename Compute>
__global__ void tabulate(uint64_t *out, Compute compute) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  const auto value = compute(index);
  memcpy(&out[index], static_cast<const void *>(&value), sizeof value);
}

// Compares bits, for each index below `count`.
template <typename Compute, typename Expected>
void expect_table(int count, Compute compute, Expected expected) {
  auto *out = managed<uint64_t>(count);
  const int threads = std::min(count, 256);
  tabulate<<<count / threads, threads>>>(out, compute);
  expect_each(out, count, [&](unsigned index) {
    const auto value = expected(index);
    uint64_t bits = 0;
    std::memcpy(&bits, static_cast<const void *>(&value), sizeof value);
    return bits;
  });
}

constexpr int kHalves = 1 << 16;

#define EXPECT_TABLE(count, expression, expected)                    \
  {                                                                  \
    SCOPED_TRACE(#expression);                                       \
    expect_table(                                                    \
        count, [] __device__(unsigned index) { return expression; }, \
        []([[maybe_unused]] unsigned index) { return expected; });   \
  }
// On the host, the headers compute with integers.
#define EXPECT_AS_ON_HOST(expression) EXPECT_TABLE(kHalves, expression, expression)

__host__ __device__ unsigned scrambled(unsigned index) { return index * 0x9E3779B1 >> 7; }
__host__ __device__ __half half_of(unsigned bits) { return __ushort_as_half(bits); }
__host__ __device__ __half2 pair_of(unsigned index) {
  return {half_of(index), half_of(scrambled(index))};
}
__host__ __device__ __nv_bfloat16 bfloat_of(unsigned bits) { return __ushort_as_bfloat16(bits); }
// Between two halves, and for every fourth index midway.
__host__ __device__ float float_near(unsigned index) {
  return __half2float(half_of(index)) +
         __half2float(half_of(index & 0xFC00)) / 2048 * static_cast<float>(scrambled(index) % 4);
}

TEST_F(Ptx, HalvesConvertWithEachRounding) {
  EXPECT_AS_ON_HOST(__half22float2(pair_of(index)));
  EXPECT_AS_ON_HOST(__float2half_rn(float_near(index)));
  EXPECT_AS_ON_HOST(__float2half_rz(float_near(index)));
  EXPECT_AS_ON_HOST(__float2half_rd(float_near(index) / 4));
  EXPECT_AS_ON_HOST(__float2half_ru(float_near(index) / 4));
  EXPECT_AS_ON_HOST(__double2half(float_near(index) * (1 + 0x1p-40)));
  EXPECT_AS_ON_HOST(__int2half_rd(static_cast<int>(index * 3) - 100000));
  EXPECT_AS_ON_HOST(__half2short_rz(half_of(index)));
  EXPECT_AS_ON_HOST(__half2ull_rz(half_of(index)));
  EXPECT_AS_ON_HOST(__bfloat162int_rz(bfloat_of(index)));
}

TEST_F(Ptx, HalvesComputeAndCompare) {
  EXPECT_AS_ON_HOST(__hadd2(pair_of(index), pair_of(index + 999)));
  EXPECT_AS_ON_HOST(__hmul_sat(half_of(index), half_of(scrambled(index))));
  EXPECT_AS_ON_HOST(__hdiv(half_of(index), half_of(scrambled(index))));
  EXPECT_AS_ON_HOST(__hmax(half_of(index), half_of(index ^ 0x8000)));
  EXPECT_AS_ON_HOST(__hgeu2(pair_of(index), pair_of(index + 999)));
  EXPECT_AS_ON_HOST(__hlt(half_of(index), half_of(scrambled(index))));
  EXPECT_AS_ON_HOST(__hmul(bfloat_of(index), bfloat_of(scrambled(index))));
  // The product is often a tie, which only the tiny addend breaks.
  EXPECT_TABLE(kHalves, __hfma(half_of(index), half_of(0x3E00), half_of(1)),
               __double2half(__half2float(half_of(index)) * 1.5 + 0x1p-24));
  EXPECT_TABLE(kHalves, hsin(half_of(index)),
               __double2half(std::sin(double{__half2float(half_of(index))})));
  EXPECT_TABLE(32, __shfl_xor_sync(kAllLanes, pair_of(index), 5), pair_of(index ^ 5));
}

__global__ void add_halves(__half2 *pairs) {
  atomicAdd(&pairs[0], __floats2half2_rn(1, -0.5));
  atomicAdd(&pairs[1].y, __float2half(2));
}

TEST_F(Ptx, HalvesAddAtomically) {
  auto *pairs = managed<__half2>(2);
  add_halves<<<4, 64>>>(pairs);
  const std::vector<__half> sums = results(&pairs->x, 4);
  EXPECT_EQ(std::vector<float>(sums.begin(), sums.end()), (std::vector<float>{256, -128, 0, 512}));
}

__device__ unsigned triangle(unsigned count) {
  unsigned sum = 1000;
  asm("{ .reg .pred done; .reg .u32 r<2>; // A comment; with a semicolon.\n"
      "  mov.u32 r1, %1;\n"
      "again%=: setp.eq.u32 done, r1, 0;\n"
      "  { .reg .u32 r1; mov.u32 r1, 77; } /* Hides the outer one. */\n"
      "  @!done add.u32 %0, %0, r1;\n"
      "  add.s32 r1, r1, %2;\n"
      "  @!done bra again%=; }"
      : "+r"(sum)
      : "r"(count), "n"(-1));
  return sum;
}

TEST_F(Ptx, HasScopesGuardsAndBranches) {
  EXPECT_TABLE(32, triangle(index), 1000 + index * (index + 1) / 2);
}

// Gives the result of an instruction with three 32-bit inputs.
#define PTX3(opcode, a, b, c)                                               \
  ({                                                                        \
    unsigned result = 0;                                                    \
    asm(opcode " %0, %1, %2, %3;" : "=r"(result) : "r"(a), "r"(b), "r"(c)); \
    result;                                                                 \
  })

__device__ uint64_t add_by_halves(unsigned low, unsigned high) {
  asm volatile("add.cc.u32 %0, %0, 0xFFFFFFF0;" : "+r"(low));
  __syncwarp();
  asm volatile("addc.u32 %0, %0, 2;" : "+r"(high));
  return uint64_t{high} << 32 | low;
}

TEST_F(Ptx, IntegerInstructionsFollowTheirDefinitions) {
  EXPECT_TABLE(64, PTX3("bfe.u32", 0x87654321, index, 8), uint64_t{0x87654321} >> index & 0xFF);
  EXPECT_TABLE(64, PTX3("bfe.s32", 0x87654321, index, 8),
               unsigned(int8_t(int64_t{int(0x87654321)} >> index)));
  EXPECT_TABLE(32, PTX3("mad.hi.s32", -1 << 30, index * 4, 7), 7 - index);
  EXPECT_TABLE(32, add_by_halves(index, 1), uint64_t{0x3FFFFFFF0} + index);
  EXPECT_TABLE(4, PTX3("prmt.b32.f4e", 0x03020100, 0x07060504, index),
               0x03020100 + 0x01010101 * index);
  EXPECT_TABLE(256, __vaddss4(0x80007F00 + index, 0xFF010101),
               0x80017F00 + (index == 127 ? 127 : (index + 1) % 256));
  EXPECT_TABLE(256, __dp4a(int(0xFF00 + index), 0x0302, 10), int8_t(index) * 2 - 3 + 10);
}

__device__ int through_memory(char4 *global, unsigned index) {
  __shared__ int words[33];
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(words + index));
  asm volatile("st.global.wt.v4.s8 [%0], {-1, 2, %1, 4};" : : "l"(global), "r"(index) : "memory");
  int first = 0;
  int third = 0;
  asm volatile("ld.global.cs.v4.s8 {%0, _, %1, _}, [%2];" : "=r"(first), "=r"(third) : "l"(global));
  asm volatile("st.shared.u32 [%0+4], %1;" : : "r"(address), "r"(first * third) : "memory");
  return words[index + 1] + static_cast<int *>(__cvta_shared_to_generic(address))[1];
}

__device__ char4 cells[32];

TEST_F(Ptx, AccessesTakeVectorsHintsAndShortSharedAddresses) {
  EXPECT_TABLE(32, through_memory(cells + index, index), -2 * index);
}

__device__ unsigned from_next_of_every_third(unsigned index) {
  const auto warp =
      cooperative_groups::tiled_partition<32>(cooperative_groups::this_thread_block());
  const auto group = cooperative_groups::labeled_partition(warp, index % 3);
  return 100 * group.shfl_down(index, 2) + group.shfl_up(index, 2);
}

TEST_F(Ptx, GroupsFindTheirLanes) {
  EXPECT_TABLE(32, from_next_of_every_third(index),
               100 * (index < 26 ? index + 6 : index) + (index < 6 ? index : index - 6));
}

__device__ __noinline__ void exit_if(bool condition) {
  if (condition) asm volatile("exit;");
}

__device__ int count_survivors(unsigned index) {
  exit_if(index % 4 == 0);
  __syncthreads();
  exit_if(index % 4 == 1);
  return __syncthreads_count(1);
}

TEST_F(Ptx, AThreadExitsFromAnyDepth) {
  EXPECT_TABLE(512, count_survivors(index), index % 4 < 2 ? 0 : 128);
}

// Each block waits for sums from the blocks before it, and there are more than can be resident.
TEST_F(Ptx, AScanLooksBackAcrossBlocks) {
  constexpr int kCount = 200003;
  auto *values = managed<int64_t>(kCount);
  std::iota(values, values + kCount, 0);
  size_t bytes = 0;
  ASSERT_CUDA(cub::DeviceScan::InclusiveSum(nullptr, bytes, values, kCount));
  ASSERT_CUDA(cub::DeviceScan::InclusiveSum(managed<char>(bytes), bytes, values, kCount));
  expect_each(values, kCount, [](int64_t index) { return index * (index + 1) / 2; });
}

}  // namespace
