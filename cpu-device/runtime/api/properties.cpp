// What a device says about itself. A feature that it lacks has the value 0, as have its limits.
#include <cuda_runtime_api.h>

#include "cpu-device/runtime/api/calls.h"

using namespace hostrpc::cpu;

namespace {

constexpr std::string_view kDeviceName = "hostrpc CPU device";
constexpr int kClockKilohertz = 1'000'000;  // clock() counts nanoseconds.

#define HOSTRPC_SIZE_LIMITS(ROW, Kind)                                             \
  ROW(max##Kind##2D [0], Max##Kind##2DWidth, kMaxTextureWidth)                     \
  ROW(max##Kind##2D [1], Max##Kind##2DHeight, kMaxTextureHeight)                   \
  ROW(max##Kind##3D [0], Max##Kind##3DWidth, kMaxVolumeSide)                       \
  ROW(max##Kind##3D [1], Max##Kind##3DHeight, kMaxVolumeSide)                      \
  ROW(max##Kind##3D [2], Max##Kind##3DDepth, kMaxVolumeSide)                       \
  ROW(max##Kind##1DLayered [0], Max##Kind##1DLayeredWidth, kMaxLayerSide)          \
  ROW(max##Kind##1DLayered [1], Max##Kind##1DLayeredLayers, kMaxTextureLayers)     \
  ROW(max##Kind##2DLayered [0], Max##Kind##2DLayeredWidth, kMaxLayerSide)          \
  ROW(max##Kind##2DLayered [1], Max##Kind##2DLayeredHeight, kMaxLayerSide)         \
  ROW(max##Kind##2DLayered [2], Max##Kind##2DLayeredLayers, kMaxTextureLayers)     \
  ROW(max##Kind##Cubemap, Max##Kind##CubemapWidth, kMaxLayerSide)                  \
  ROW(max##Kind##CubemapLayered[0], Max##Kind##CubemapLayeredWidth, kMaxLayerSide) \
  ROW(max##Kind##CubemapLayered[1], Max##Kind##CubemapLayeredLayers, kMaxTextureLayers)

// ROW(member of cudaDeviceProp, attribute, value)
#define HOSTRPC_PROPERTIES(ROW)                                                           \
  ROW(major, ComputeCapabilityMajor, kComputeCapability / 10)                             \
  ROW(minor, ComputeCapabilityMinor, kComputeCapability % 10)                             \
  ROW(multiProcessorCount, MultiProcessorCount, static_cast<int>(multiprocessor_count())) \
  ROW(warpSize, WarpSize, kWarpLanes)                                                     \
  ROW(maxThreadsPerBlock, MaxThreadsPerBlock, kMaxBlockLanes)                             \
  ROW(maxThreadsDim[0], MaxBlockDimX, kMaxBlockExtent[0])                                 \
  ROW(maxThreadsDim[1], MaxBlockDimY, kMaxBlockExtent[1])                                 \
  ROW(maxThreadsDim[2], MaxBlockDimZ, kMaxBlockExtent[2])                                 \
  ROW(maxGridSize[0], MaxGridDimX, kMaxGridExtent[0])                                     \
  ROW(maxGridSize[1], MaxGridDimY, kMaxGridExtent[1])                                     \
  ROW(maxGridSize[2], MaxGridDimZ, kMaxGridExtent[2])                                     \
  ROW(maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor, kResidentLanes)           \
  ROW(maxBlocksPerMultiProcessor, MaxBlocksPerMultiprocessor, kResidentBlocks)            \
  ROW(regsPerBlock, MaxRegistersPerBlock, 64 * kKiB)                                      \
  ROW(regsPerMultiprocessor, MaxRegistersPerMultiprocessor, 64 * kKiB)                    \
  ROW(sharedMemPerBlock, MaxSharedMemoryPerBlock, kMaxSharedBytes)                        \
  ROW(sharedMemPerBlockOptin, MaxSharedMemoryPerBlockOptin, kMaxOptInSharedBytes)         \
  ROW(sharedMemPerMultiprocessor, MaxSharedMemoryPerMultiprocessor, kMaxOptInSharedBytes) \
  ROW(totalConstMem, TotalConstantMemory, 64 * kKiB)                                      \
  ROW(memPitch, MaxPitch, kMaxPitch)                                                      \
  ROW(textureAlignment, TextureAlignment, kTextureAlignment)                              \
  ROW(texturePitchAlignment, TexturePitchAlignment, kTexturePitchAlignment)               \
  ROW(maxTexture2DLinear[0], MaxTexture2DLinearWidth, kMaxTextureWidth)                   \
  ROW(maxTexture2DLinear[1], MaxTexture2DLinearHeight, kMaxTextureHeight)                 \
  ROW(maxTexture2DLinear[2], MaxTexture2DLinearPitch, kMaxTexturePitch)                   \
  ROW(maxTexture1D, MaxTexture1DWidth, kMaxTextureWidth)                                  \
  ROW(maxSurface1D, MaxSurface1DWidth, kMaxLayerSide)                                     \
  HOSTRPC_SIZE_LIMITS(ROW, Texture)                                                       \
  HOSTRPC_SIZE_LIMITS(ROW, Surface)                                                       \
  ROW(pciDeviceID, PciDeviceId, device)                                                   \
  ROW(asyncEngineCount, AsyncEngineCount, 1)                                              \
  ROW(canMapHostMemory, CanMapHostMemory, 1)                                              \
  ROW(concurrentKernels, ConcurrentKernels, 1)                                            \
  ROW(concurrentManagedAccess, ConcurrentManagedAccess, 1)                                \
  ROW(cooperativeLaunch, CooperativeLaunch, 1)                                            \
  ROW(hostRegisterSupported, HostRegisterSupported, 1)                                    \
  ROW(managedMemory, ManagedMemory, 1)                                                    \
  ROW(memoryPoolsSupported, MemoryPoolsSupported, 1)                                      \
  ROW(unifiedAddressing, UnifiedAddressing, 1)                                            \
  ROW(pageableMemoryAccess, PageableMemoryAccess, has_pageable_access())

// The two APIs number their attributes alike.
int attribute_value(int attribute, int device) {
  require_ordinal(device);
  require(attribute > 0 && attribute < cudaDevAttrMax);
#define HOSTRPC_ANSWER(member, name, value) \
  if (attribute == cudaDevAttr##name) return value;
  HOSTRPC_PROPERTIES(HOSTRPC_ANSWER)
#undef HOSTRPC_ANSWER
  if (attribute == cudaDevAttrClockRate) return kClockKilohertz;
  if (attribute == cudaDevAttrMaxTexture1DLinearWidth) return kMaxLinearTexels;
  return attribute == cudaDevAttrGpuOverlap ? 1 : 0;
}

cudaDeviceProp properties_of(int device) {
  require_ordinal(device);
  cudaDeviceProp properties{};
  kDeviceName.copy(properties.name, sizeof properties.name);
  kDeviceName.copy(properties.uuid.bytes, sizeof properties.uuid);
  properties.uuid.bytes[sizeof properties.uuid - 1] = static_cast<char>(device);
  properties.totalGlobalMem = device_memory_bytes();
#define HOSTRPC_SET(member, name, value) properties.member = value;
  HOSTRPC_PROPERTIES(HOSTRPC_SET)
#undef HOSTRPC_SET
  return properties;
}

}  // namespace

extern "C" {

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
  return plain_call([&] { out(properties) = properties_of(device); });
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device) {
  return plain_call([&] { out(value) = attribute_value(attribute, device); });
}

cudaError_t cudaRuntimeGetVersion(int *version) {
  return plain_call([&] { out(version) = CUDART_VERSION; });
}

cudaError_t cudaDriverGetVersion(int *version) { return cudaRuntimeGetVersion(version); }

CUresult cuDriverGetVersion(int *version) {
  return driver_result_of([&] { out(version) = CUDA_VERSION; });
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  return driver_result_of([&] { out(value) = attribute_value(attribute, device); });
}

CUresult cuDeviceGetName(char *name, int bytes, CUdevice device) {
  return driver_result_of([&] {
    require(name != nullptr && bytes > 0);
    std::snprintf(name, bytes, "%s", properties_of(device).name);
  });
}

CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice device) {
  return driver_result_of([&] { out(bytes) = properties_of(device).totalGlobalMem; });
}

}  // extern "C"
