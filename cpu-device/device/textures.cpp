// Texture fetches and surface addresses, by the rules of the CUDA programming guide's appendix.
#include <bit>
#include <cmath>
#include <cstring>

#include "cpu-device/device/host_link.h"
#include "cpu-device/device/services.h"

namespace hostrpc::cpu {
namespace {

using Position = std::array<int64_t, 3>;

float from_half(uint32_t bits) {
  const auto exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<float>(bits & 1023);
  float size =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
  return (bits & 0x8000) != 0 ? -size : size;
}

uint32_t widen_channel(const Texture &texture, uint32_t bits) {
  if (texture.channel_bytes == 4) return bits;
  if (texture.kind == ChannelKind::kFloat) return std::bit_cast<uint32_t>(from_half(bits));
  const bool is_signed = texture.kind == ChannelKind::kSigned;
  const int32_t largest = (1 << (8 * texture.channel_bytes - (is_signed ? 1 : 0))) - 1;
  auto value = static_cast<int32_t>(bits);
  if (value > largest) value -= 2 * (largest + 1);
  if (!texture.reads_normalized) return value;
  return std::bit_cast<uint32_t>(
      std::max(static_cast<float>(value) / static_cast<float>(largest), -1.0F));
}

// A negative coordinate stands for the border.
Texel texel_at(const Texture &texture, const Position &at) {
  if (at[0] < 0 || at[1] < 0 || at[2] < 0) return texture.border;
  const auto *bytes =
      reinterpret_cast<const char *>(texture.row(at[1], at[2]) + at[0] * texture.texel_bytes());
  Texel texel{};
  for (size_t channel = 0; channel < texture.channels; ++channel) {
    std::memcpy(&texel[channel], bytes + channel * texture.channel_bytes, texture.channel_bytes);
    texel[channel] = widen_channel(texture, texel[channel]);
  }
  return texel;
}

int64_t apply_address_mode(AddressMode mode, int64_t index, int64_t size) {
  if (index >= 0 && index < size) return index;
  if (mode == AddressMode::kBorder) return -1;
  if (mode == AddressMode::kClamp) return index < 0 ? 0 : size - 1;
  const int64_t period = mode == AddressMode::kWrap ? size : 2 * size;
  index = (index % period + period) % period;
  return index < size ? index : period - 1 - index;
}

// Returns the face that a direction points at, and makes `point` the place on that face.
uint32_t project_on_cube(std::array<float, 3> &point) {
  const auto [x, y, z] = point;
  size_t axis = std::abs(y) > std::abs(x) ? 1 : 0;
  if (std::abs(z) > std::abs(point[axis])) axis = 2;
  const uint32_t face = 2 * axis + (point[axis] < 0 ? 1 : 0);
  const float span = 2 * std::abs(point[axis]);
  const std::array across{-z, z, x, x, x, -x};
  const std::array down{-y, -y, z, -z, -y, -y};
  point = {across[face] / span + 0.5F, down[face] / span + 0.5F, 0};
  return face;
}

Texel sample(const Texture &texture, const std::array<float, 3> &point, size_t axes,
             int64_t layer) {
  Position low{0, 0, layer};
  Position high = low;
  std::array<float, 3> weights{};
  for (size_t axis = 0; axis < axes; ++axis) {
    const uint32_t size = texture.size[axis];
    float place = point[axis] * static_cast<float>(texture.has_normalized_coordinates ? size : 1);
    place = std::isnan(place) ? 0 : std::clamp(place, -0x1p40F, 0x1p40F);
    if (texture.interpolates) place -= 0.5F;
    const auto index = static_cast<int64_t>(std::floor(place));
    // A GPU's weights have eight bits.
    weights[axis] = std::round((place - std::floor(place)) * 256) / 256;
    low[axis] = apply_address_mode(texture.address_modes[axis], index, size);
    high[axis] = apply_address_mode(texture.address_modes[axis], index + 1, size);
  }
  if (!texture.interpolates) return texel_at(texture, low);

  std::array<float, 4> sum{};
  for (uint32_t corner = 0; corner < 1U << axes; ++corner) {
    Position at = low;
    float weight = 1;
    for (size_t axis = 0; axis < axes; ++axis) {
      const bool is_high = (corner >> axis & 1) != 0;
      if (is_high) at[axis] = high[axis];
      weight *= is_high ? weights[axis] : 1 - weights[axis];
    }
    if (weight == 0) continue;
    const auto values = std::bit_cast<std::array<float, 4>>(texel_at(texture, at));
    for (size_t channel = 0; channel < sum.size(); ++channel)
      sum[channel] += weight * values[channel];
  }
  return std::bit_cast<Texel>(sum);
}

}  // namespace

void fetch_texel(const Texture *texture, Geometry geometry, const Texel *coordinates,
                 Texel *texel) {
  if (texture->tag != Texture::kTextureTag || texture->geometry != geometry) {
    fail_lane(Outcome::kIllegalInstruction, "a fetch names no texture object of its kind");
  }
  const auto [x, y, z, layer] = *coordinates;
  if (geometry == Geometry::kLinear) {
    *texel = x < texture->size[0] ? texel_at(*texture, {x, 0, 0}) : Texel{};
    return;
  }
  auto point = std::bit_cast<std::array<float, 3>>(std::array{x, y, z});
  const bool is_cube = geometry == Geometry::kCube || geometry == Geometry::kCubes;
  const uint32_t faces = is_cube ? 6 : 1;
  const uint32_t face = is_cube ? project_on_cube(point) : 0;
  size_t axes = geometry == Geometry::k3D ? 3 : 2;
  if (geometry == Geometry::k1D || geometry == Geometry::kLayers1D) axes = 1;
  *texel =
      sample(*texture, point, axes, std::min(layer, texture->size[2] / faces - 1) * faces + face);
}

uint64_t find_in_surface(const Texture *surface, Geometry geometry, const Texel *coordinates,
                         Boundary boundary, uint64_t bytes) {
  // Instructions treat the faces of cubes as layers.
  if (surface->tag != Texture::kSurfaceTag ||
      std::min(surface->geometry, Geometry::kLayers2D) != geometry) {
    fail_lane(Outcome::kIllegalInstruction, "an access names no surface object of its kind");
  }
  const auto [x, y, z, layer] = std::bit_cast<std::array<int32_t, 4>>(*coordinates);
  if (x % bytes != 0) fail_lane(Outcome::kMisalignedAddress, "misaligned surface access");
  const Position wanted{x / static_cast<int64_t>(bytes), y, int64_t{z} + layer};
  const Position size{
      static_cast<int64_t>(uint64_t{surface->size[0]} * surface->texel_bytes() / bytes),
      surface->size[1], surface->size[2]};
  Position at{};
  for (size_t axis = 0; axis < at.size(); ++axis)
    at[axis] = apply_address_mode(AddressMode::kClamp, wanted[axis], size[axis]);
  if (size[0] == 0 || (at != wanted && boundary != Boundary::kClamp)) {
    if (boundary == Boundary::kZero) return 0;
    fail_lane(Outcome::kIllegalAddress, "an access is outside its surface");
  }
  return surface->row(at[1], at[2]) + at[0] * bytes;
}

}  // namespace hostrpc::cpu
