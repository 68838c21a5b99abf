// Inline PTX for textures and surfaces, which is what clang's tex2D and its like are made of.
#include "compiler/link/cpu/ptx_instruction.h"
#include "cpu-device/common/texture.h"

namespace hostrpc::cpu {

using namespace llvm;

namespace {

struct GeometryName {
  StringRef name;
  Geometry geometry;
  unsigned axes;
  bool has_layer;
};

constexpr GeometryName kGeometries[] = {
    {"1d", Geometry::k1D, 1, false},       {"2d", Geometry::k2D, 2, false},
    {"3d", Geometry::k3D, 3, false},       {"a1d", Geometry::kLayers1D, 1, true},
    {"a2d", Geometry::kLayers2D, 2, true}, {"cube", Geometry::kCube, 3, false},
    {"acube", Geometry::kCubes, 3, true}};

Value *new_scratch(LaneBuilder &builder, Value *contents) {
  BasicBlock &entry = builder.GetInsertBlock()->getParent()->getEntryBlock();
  AllocaInst *scratch = IRBuilder<>(&entry, entry.begin()).CreateAlloca(contents->getType());
  builder.CreateStore(contents, scratch);
  return scratch;
}

struct TexelPlace {
  Value *object;
  Geometry geometry;
  Value *coordinates;  // Points at x, y, z and the layer, each 0 if the geometry lacks it.
};

// PTX has the layer first, and pads three coordinates to four.
TexelPlace take_place(LaneBuilder &builder, PtxInstruction &ptx, size_t operand) {
  const auto *found = find_if(kGeometries, [&](const auto &row) { return ptx.take(row.name); });
  ptx.require(found != std::end(kGeometries));
  const GeometryName &shape = found != std::end(kGeometries) ? *found : kGeometries[0];
  const unsigned first = shape.has_layer ? 1 : 0;
  const SmallVector<Value *> parts = ptx.read_texture(operand, PowerOf2Ceil(first + shape.axes));
  Value *coordinates = Constant::getNullValue(FixedVectorType::get(builder.getInt32Ty(), 4));
  for (unsigned axis = 0; axis < shape.axes; ++axis)
    coordinates = builder.CreateInsertElement(coordinates, parts[1 + first + axis], axis);
  if (shape.has_layer) coordinates = builder.CreateInsertElement(coordinates, parts[1], 3);
  return {parts[0], shape.geometry, new_scratch(builder, coordinates)};
}

// The texture's format decides the type of the result, as on a GPU.
void lower_texture_fetch(LaneBuilder &builder, PtxInstruction &ptx) {
  TexelPlace place = take_place(builder, ptx, 1);
  ptx.require(ptx.take("v4") && ptx.take_type().bits == 32);
  if (!ptx.take_type().is_float()) {
    ptx.require(place.geometry == Geometry::k1D);
    place.geometry = Geometry::kLinear;
  }
  auto *type = FixedVectorType::get(builder.getInt32Ty(), 4);
  Value *texel = new_scratch(builder, Constant::getNullValue(type));
  builder.call_service(Service::kFetchTexel,
                       {place.object, builder.word(place.geometry), place.coordinates, texel});
  ptx.write(0, builder.CreateLoad(type, texel));
}

void lower_surface_access(LaneBuilder &builder, PtxInstruction &ptx) {
  const bool is_load = ptx.name() == "suld";
  const TexelPlace place = take_place(builder, ptx, is_load ? 1 : 0);
  ptx.require(ptx.take("b"));
  PtxType type = ptx.take_type();
  if (ptx.take("v2")) type.elements = 2;
  if (ptx.take("v4")) type.elements = 4;
  const StringRef mode = ptx.take_any({"zero", "clamp", "trap"});
  Boundary boundary = mode == "zero" ? Boundary::kZero : Boundary::kTrap;
  if (mode == "clamp") boundary = Boundary::kClamp;

  Type *value_type = type.in_ir(builder.getContext());
  Value *found = builder.from_word(
      builder.call_service(
          Service::kFindInSurface,
          {place.object, builder.word(place.geometry), place.coordinates, builder.word(boundary),
           builder.getInt64(uint64_t{type.bits} / 8 * type.elements)}),
      builder.getPtrTy());
  Value *address = builder.CreateSelect(
      builder.CreateIsNull(found), new_scratch(builder, Constant::getNullValue(value_type)), found);
  if (is_load) return ptx.write(0, builder.CreateLoad(value_type, address));
  builder.CreateStore(ptx.read(1, type), address);
}

constexpr PtxRule kTextureRules[] = {{"tex", lower_texture_fetch},
                                     {"suld sust", lower_surface_access}};

}  // namespace

ArrayRef<PtxRule> ptx_texture_rules() { return kTextureRules; }

}  // namespace hostrpc::cpu
