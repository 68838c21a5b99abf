// A texture or surface object. It lies in device memory, and its handle is its address.
#pragma once

#include <array>
#include <cstdint>

namespace hostrpc::cpu {

// An instruction names the geometry that its object must have.
enum class Geometry : uint32_t { kLinear, k1D, k2D, k3D, kLayers1D, kLayers2D, kCube, kCubes };
// In the order of cudaTextureAddressMode and of cudaChannelFormatKind.
enum class AddressMode : uint32_t { kWrap, kClamp, kMirror, kBorder };
enum class ChannelKind : uint32_t { kSigned, kUnsigned, kFloat };
// What a surface instruction does outside the surface.
enum class Boundary { kZero, kClamp, kTrap };

// The bits of four integers or floats.
using Texel = std::array<uint32_t, 4>;

struct Texture {
  // Freed memory is zero, so a destroyed object has neither tag.
  static constexpr uint64_t kTextureTag = 0x7465'7874'7572'6521;
  static constexpr uint64_t kSurfaceTag = 0x7375'7266'6163'6521;

  uint64_t tag = 0;
  uint64_t data = 0;
  uint64_t pitch = 0;
  // In texels, and at least 1. The last counts slices, layers or faces.
  std::array<uint32_t, 3> size{};
  Geometry geometry = Geometry::kLinear;
  ChannelKind kind = ChannelKind::kSigned;
  uint32_t channels = 0;
  uint32_t channel_bytes = 0;

  std::array<AddressMode, 3> address_modes{};
  Texel border{};
  bool has_normalized_coordinates = false;
  bool reads_normalized = false;
  bool interpolates = false;

  uint32_t texel_bytes() const { return channels * channel_bytes; }
  uint64_t row(uint64_t y, uint64_t z) const { return data + (z * size[1] + y) * pitch; }
};

}  // namespace hostrpc::cpu
