// The sizes of the device. Those that CUDA code can see are a compute capability 7.5 GPU's.
#pragma once

#include <cstdint>

namespace hostrpc::cpu {

inline constexpr uint64_t kKiB = 1024;
inline constexpr uint64_t kMiB = 1024 * kKiB;
inline constexpr uint64_t kGiB = 1024 * kMiB;
inline constexpr uint64_t kPageBytes = 4 * kKiB;

inline constexpr int kComputeCapability = 75;
inline constexpr uint32_t kWarpLanes = 32;
inline constexpr uint32_t kMaxBlockLanes = 1024;
inline constexpr uint64_t kMaxSharedBytes = 48 * kKiB;
// With cudaFuncAttributeMaxDynamicSharedMemorySize. It is also all that a multiprocessor has.
inline constexpr uint64_t kMaxOptInSharedBytes = 64 * kKiB;
inline constexpr uint64_t kMaxPitch = 0x7FFFFFFF;
inline constexpr uint64_t kMaxParameterBytes = 32764;

// Textures and surfaces. Where a GPU has two nearly equal limits, these are the lower.
inline constexpr uint32_t kMaxTextureWidth = 131072;
inline constexpr uint32_t kMaxTextureHeight = 65000;
inline constexpr uint32_t kMaxLayerSide = 32768;  // Also the width of a 1D surface.
inline constexpr uint32_t kMaxVolumeSide = 16384;
inline constexpr uint32_t kMaxTextureLayers = 2046;
inline constexpr uint32_t kMaxLinearTexels = 1 << 27;
inline constexpr uint32_t kTexturePitchAlignment = 32;
inline constexpr uint32_t kMaxTexturePitch = 2 * kMiB - kTexturePitchAlignment;
inline constexpr uint32_t kTextureAlignment = 256;  // That of cudaMalloc, as on a GPU.

// What one worker holds of one kernel at a time.
inline constexpr uint32_t kResidentBlocks = 16;
inline constexpr uint32_t kResidentLanes = 1024;
// A grid that waits for its own blocks is no test on one multiprocessor. So a lone worker
// plays this many.
inline constexpr uint32_t kMinMultiprocessors = 2;
// The device holds this many full workers of one kernel, and so reports no more.
inline constexpr uint32_t kMaxMultiprocessors = 16;

// A block's slot holds its dynamic shared memory, then the image's static shared variables.
inline constexpr uint64_t kSharedSlotBytes = kMiB;
inline constexpr uint64_t kMaxStackBytes = 3 * kMiB;

constexpr uint64_t round_up(uint64_t value, uint64_t unit) {
  return (value + unit - 1) / unit * unit;
}

}  // namespace hostrpc::cpu
