#include "compiler/pass/plan/pointer_fields.h"

#include "common/contracts/members.h"
#include "compiler/pass/plan/prototype.h"

namespace hostrpc::pass {
namespace {

using contracts::Kind;
using contracts::PointerEffects;

// Only then is it certain that no number is taken for a pointer.
bool is_only_followed(const PointerEffects &effects) {
  return (effects.reads || effects.writes) && !effects.shows_address && !effects.keeps &&
         !effects.reaches_unseen_code;
}

uint64_t struct_size(const contracts::Type &type) {
  return type.kind == Kind::kAggregate ? type.size : type.pointee.size;
}

bool covers(const contracts::Field &field, uint64_t offset) {
  return offset >= field.offset && field.size != 0 &&
         (field.count == contracts::Field::kFlexible ||
          (offset - field.offset) / field.size < field.count);
}

// The one pointer at `offset` of a struct that lies at `start` in another.
PointerField moved(PointerField found, uint64_t offset, uint64_t start) {
  found.field.offset = start + offset;
  found.field.count = 1;
  if (!found.stated) return found;
  for (Term &term : found.stated->size) term.offset += term.op == Term::kMember ? start : 0;
  return found;
}

}  // namespace

const PointerEffects *PointerFields::inner_effects(unsigned index) const {
  const auto &footprints = call_.callee.use.footprints;
  return index < footprints.size() ? &footprints[index].inner : nullptr;
}

std::vector<PointerField> PointerFields::of_struct(uint32_t index, const PointerEffects *effects) {
  const contracts::Signature &signature = call_.callee.signature;
  contracts::StructUse use = bind_members(signature, index, side_files_);
  if (use.mistake) {
    diagnostics_.error(*call_.instruction,
                       cannot_forward(callee_name(*call_.instruction), use.mistake->text()));
    return {};
  }
  std::vector<PointerField> found;
  for (const auto [field, stated] : llvm::zip(signature.structs[index].fields, use.fields)) {
    if (field.kind != Kind::kInteger) found.push_back({field, stated, effects, effects});
  }
  return found;
}

// The struct lies at `start`, and `offset` is within it.
std::optional<PointerField> PointerFields::at(uint32_t index, uint64_t offset, uint64_t start) {
  for (const PointerField &found : of_struct(index, nullptr)) {
    const contracts::Field &field = found.field;
    if (!covers(field, offset)) continue;
    const uint64_t inside = (offset - field.offset) % field.size;
    if (field.kind != Kind::kAggregate && inside == 0) return moved(found, offset, start);
    if (field.kind != Kind::kAggregate || !field.inner) continue;
    std::optional<PointerField> inner = at(*field.inner, inside, start + offset - inside);
    if (!inner) continue;
    if (inner->field.name.empty()) inner->field.name = field.name;
    return inner;
  }
  return std::nullopt;
}

// The offset may lie in a later element of an array.
std::optional<PointerField> PointerFields::in(const contracts::Type &type, uint64_t offset) {
  if (!type.inner) return std::nullopt;
  const uint64_t size = struct_size(type);
  std::optional<PointerField> found = at(*type.inner, offset, 0);
  if (found || offset < size || size == 0) return found;
  return at(*type.inner, offset % size, offset - offset % size);
}

std::vector<PointerField> PointerFields::of_footprint(
    const contracts::Type &type, llvm::ArrayRef<contracts::MemberFootprint> members) {
  std::vector<PointerField> found;
  for (const contracts::MemberFootprint &member : members) {
    std::optional<PointerField> field = in(type, member.offset);
    if (!field && is_only_followed(member.effects) &&
        (type.kind != Kind::kAggregate || member.offset + sizeof(void *) <= type.size)) {
      field = {
          contracts::Field{{Kind::kPointer, sizeof(void *)}, "", member.offset, 1, {Kind::kVoid}}};
    }
    if (field)
      found.push_back({field->field, field->stated, &member.effects, &member.inner, member.pieces});
  }
  return found;
}

std::optional<std::vector<PointerField>> PointerFields::of_argument(unsigned index) {
  const contracts::Type &type = call_.callee.signature.parameters[index];
  const auto is_near = [](const contracts::MemberFootprint &member) {
    constexpr uint64_t kFarthestMember = 4096;
    return member.offset < kFarthestMember;
  };
  if (index < call_.callee.use.footprints.size()) {
    const auto &members = call_.callee.use.footprints[index].members;
    if (members && llvm::all_of(*members, is_near)) return of_footprint(type, *members);
  }

  std::vector<PointerField> found;
  if (!type.inner) return found;
  const uint64_t size = struct_size(type);
  const auto is_flexible = [](const contracts::Field &field) {
    return field.count == contracts::Field::kFlexible;
  };
  const bool is_one_struct =
      type.kind == Kind::kAggregate ||
      (type.is_reference &&
       llvm::none_of(call_.callee.signature.structs[*type.inner].fields, is_flexible));
  if (!is_one_struct || size > HostValue::kMostBytesInWords) return std::nullopt;
  for (uint64_t offset = 0; offset + sizeof(void *) <= size; ++offset) {
    std::optional<PointerField> field = in(type, offset);
    if (!field) continue;
    field->effects = field->inner_effects = inner_effects(index);
    found.push_back(*field);
    offset += sizeof(void *) - 1;
  }
  return found;
}

}  // namespace hostrpc::pass
