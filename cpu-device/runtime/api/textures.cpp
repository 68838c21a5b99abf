// CUDA arrays, and texture and surface objects.
#include "cpu-device/runtime/api/boxes.h"

using namespace hostrpc::cpu;

namespace {

// A texel has 1, 2 or 4 channels, all alike.
Texture with_format(const cudaChannelFormatDesc &format) {
  if (format.f > cudaChannelFormatKindNone) lacks("this kind of channel");
  Texture texture;
  texture.kind = static_cast<ChannelKind>(format.f);
  texture.channels = 1 + (format.y != 0 ? 1 : 0) + (format.z != 0 ? 2 : 0);
  texture.channel_bytes = format.x / 8;
  const bool has_size =
      format.x == 32 || format.x == 16 || (format.x == 8 && format.f != cudaChannelFormatKindFloat);
  require(format.f != cudaChannelFormatKindNone && has_size && format.z == format.w &&
              (format.y == format.x || format.y == 0) && (format.z == format.y || format.z == 0),
          cudaErrorInvalidChannelDescriptor);
  return texture;
}

Geometry geometry_of(const cudaExtent &extent, unsigned flags) {
  const bool is_layered = (flags & cudaArrayLayered) != 0;
  if ((flags & cudaArrayCubemap) != 0) {
    require(extent.width == extent.height && extent.depth != 0 &&
            (is_layered ? extent.depth % 6 == 0 : extent.depth == 6));
    return is_layered ? Geometry::kCubes : Geometry::kCube;
  }
  if (is_layered) {
    require(extent.depth != 0);
    return extent.height == 0 ? Geometry::kLayers1D : Geometry::kLayers2D;
  }
  require(extent.height != 0 || extent.depth == 0);
  if (extent.depth != 0) return Geometry::k3D;
  return extent.height == 0 ? Geometry::k1D : Geometry::k2D;
}

cudaExtent largest(Geometry geometry) {
  switch (geometry) {
    case Geometry::kLinear: return {kMaxLinearTexels, 1, 0};
    case Geometry::k1D:
    case Geometry::k2D: return {kMaxTextureWidth, kMaxTextureHeight, 0};
    case Geometry::k3D: return {kMaxVolumeSide, kMaxVolumeSide, kMaxVolumeSide};
    default: return {kMaxLayerSide, kMaxLayerSide, kMaxTextureLayers};
  }
}

void set_size(Texture &texture, const cudaExtent &extent) {
  const cudaExtent most = largest(texture.geometry);
  require(extent.width != 0 && extent.width <= most.width && extent.height <= most.height &&
          extent.depth <= most.depth);
  texture.size = {static_cast<uint32_t>(extent.width),
                  std::max(static_cast<uint32_t>(extent.height), 1U),
                  std::max(static_cast<uint32_t>(extent.depth), 1U)};
}

Texture over_memory(Context &context, const cudaChannelFormatDesc &format, Geometry geometry,
                    const cudaPitchedPtr &memory) {
  Texture texture = with_format(format);
  texture.geometry = geometry;
  texture.data = address_of(memory.ptr);
  texture.pitch = memory.pitch;
  require(texture.data % kTextureAlignment == 0 && memory.ysize != 0);
  set_size(texture, {memory.xsize, memory.ysize, 0});
  const cudaExtent bytes{memory.xsize * texture.texel_bytes(), memory.ysize, 1};
  require(!rows_of(context, memory, bytes).is_pageable());
  return texture;
}

Texture layout_of(Context &context, const cudaResourceDesc &resource) {
  if (resource.resType == cudaResourceTypeLinear) {
    const auto &linear = resource.res.linear;
    const size_t texels = linear.sizeInBytes / with_format(linear.desc).texel_bytes();
    return over_memory(context, linear.desc, Geometry::kLinear, {linear.devPtr, 0, texels, 1});
  }
  if (resource.resType == cudaResourceTypePitch2D) {
    const auto &rows = resource.res.pitch2D;
    require(rows.pitchInBytes % kTexturePitchAlignment == 0 &&
            rows.pitchInBytes <= kMaxTexturePitch);
    return over_memory(context, rows.desc, Geometry::k2D,
                       {rows.devPtr, rows.pitchInBytes, rows.width, rows.height});
  }
  require(resource.resType == cudaResourceTypeArray);
  return context.arrays().find(resource.res.array.array).layout;
}

void set_sampling(Texture &texture, const cudaTextureDesc &sampling) {
  if (sampling.sRGB != 0 || sampling.seamlessCubemap != 0) lacks("an sRGB or seamless texture");
  const bool is_float = texture.kind == ChannelKind::kFloat;
  texture.reads_normalized =
      sampling.readMode == cudaReadModeNormalizedFloat && texture.channel_bytes < 4;
  if (texture.geometry == Geometry::kLinear) return;
  texture.interpolates = sampling.filterMode == cudaFilterModeLinear;
  require(!texture.interpolates || is_float || texture.reads_normalized,
          cudaErrorInvalidFilterSetting);
  const bool is_cube = texture.geometry >= Geometry::kCube;
  texture.has_normalized_coordinates = sampling.normalizedCoords != 0 || is_cube;
  for (size_t axis = 0; axis < texture.address_modes.size(); ++axis) {
    const cudaTextureAddressMode mode = sampling.addressMode[axis];
    require_at_most(mode, cudaAddressModeBorder);
    texture.address_modes[axis] = sampling.normalizedCoords != 0 || mode == cudaAddressModeBorder
                                      ? static_cast<AddressMode>(mode)
                                      : AddressMode::kClamp;
  }
  std::memcpy(texture.border.data(), sampling.borderColor, sizeof texture.border);
}

uint64_t add_object(Context &context, Texture texture, uint64_t tag) {
  texture.tag = tag;
  const uint64_t handle = context.memory().device().allocate(sizeof texture);
  std::memcpy(context.memory().view(handle, sizeof texture).data, &texture, sizeof texture);
  return handle;
}

cudaError_t destroy_object(uint64_t handle, uint64_t tag) {
  return context_call(unsafe_in_capture([&](Context &context) {
    if (handle == 0) return;
    const Memory::View view = view_of(context, handle, sizeof(Texture));
    require(view.kind == Memory::Kind::kDevice && std::memcmp(view.data, &tag, sizeof tag) == 0);
    free_when_idle(context, handle);
  }));
}

}  // namespace

extern "C" {

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                            cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaMalloc3DArray(cudaArray_t *array, const cudaChannelFormatDesc *format,
                              cudaExtent extent, unsigned flags) {
  return context_call(unsafe_in_capture([&](Context &context) {
    require(array != nullptr);
    require(flags <= (cudaArrayLayered | cudaArraySurfaceLoadStore | cudaArrayCubemap |
                      cudaArrayTextureGather),
            cudaErrorNotSupported);
    Texture layout = with_format(out(format));
    layout.geometry = geometry_of(extent, flags);
    set_size(layout, extent);
    layout.pitch = extent.width * layout.texel_bytes();
    layout.data =
        context.memory().device().allocate(layout.pitch * layout.size[1] * layout.size[2]);
    *array = new_handle<cudaArray_t>(context.device());
    context.arrays().add(*array, {layout, (flags & cudaArraySurfaceLoadStore) != 0});
  }));
}

cudaError_t cudaMallocArray(cudaArray_t *array, const cudaChannelFormatDesc *format, size_t width,
                            size_t height, unsigned flags) {
  return cudaMalloc3DArray(array, format, {width, height, 0}, flags);
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  return call_on(array, unsafe_in_capture([&](Context &context) {
                   if (array == nullptr) return;
                   free_when_idle(context, context.arrays().find(array).layout.data);
                   context.arrays().remove(array);
                 }));
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *object, const cudaResourceDesc *resource,
                                    const cudaTextureDesc *sampling,
                                    const cudaResourceViewDesc *view) {
  return context_call([&](Context &context) {
    if (view != nullptr) lacks("a texture's resource view");
    Texture texture = layout_of(context, out(resource));
    set_sampling(texture, out(sampling));
    out(object) = add_object(context, texture, Texture::kTextureTag);
  });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t *object, const cudaResourceDesc *resource) {
  return context_call([&](Context &context) {
    require(out(resource).resType == cudaResourceTypeArray);
    const Array array = context.arrays().find(resource->res.array.array);
    require(array.allows_surfaces);
    require(array.layout.geometry != Geometry::k1D || array.layout.size[0] <= kMaxLayerSide);
    out(object) = add_object(context, array.layout, Texture::kSurfaceTag);
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t object) {
  return destroy_object(object, Texture::kTextureTag);
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t object) {
  return destroy_object(object, Texture::kSurfaceTag);
}

}  // extern "C"
