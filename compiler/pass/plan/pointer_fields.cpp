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
  for (PointerField &found : of_struct(index, nullptr)) {
    contracts::Field &field = found.field;
    if (offset < field.offset || field.size == 0) continue;
    const uint64_t inside = (offset - field.offset) % field.size;
    if ((offset - field.offset) / field.size >= field.count &&
        field.count != contracts::Field::kFlexible)
      continue;
    if (field.kind == Kind::kAggregate && field.inner) {
      std::optional<PointerField> inner = at(*field.inner, inside, start + offset - inside);
      if (inner && inner->field.name.empty()) inner->field.name = field.name;
      if (inner) return inner;
    } else if (inside == 0) {
      field.offset = start + offset;
      field.count = 1;
      if (!found.stated) return found;
      for (Term &term : found.stated->size) term.offset += term.op == Term::kMember ? start : 0;
      return found;
    }
  }
  return std::nullopt;
}

std::optional<std::vector<PointerField>> PointerFields::of_argument(unsigned index) {
  constexpr uint64_t kFarthestMember = 4096;
  const contracts::Type &type = call_.callee.signature.parameters[index];
  const bool is_value = type.kind == Kind::kAggregate;
  const uint64_t size = is_value ? type.size : type.pointee.size;
  const auto typed = [&](uint64_t offset) -> std::optional<PointerField> {
    if (!type.inner) return std::nullopt;
    std::optional<PointerField> found = at(*type.inner, offset, 0);
    if (found || offset < size || size == 0) return found;
    return at(*type.inner, offset % size, offset - offset % size);
  };

  std::vector<PointerField> found;
  const auto &footprints = call_.callee.use.footprints;
  const auto *members = index < footprints.size() ? &footprints[index].members : nullptr;
  if (members != nullptr && *members &&
      llvm::all_of(**members, [](const auto &member) { return member.offset < kFarthestMember; })) {
    for (const contracts::MemberFootprint &member : **members) {
      std::optional<PointerField> field = typed(member.offset);
      if (!field && is_only_followed(member.effects) &&
          (!is_value || member.offset + sizeof(void *) <= size)) {
        field = {contracts::Field{
            {Kind::kPointer, sizeof(void *)}, "", member.offset, 1, {Kind::kVoid}}};
      }
      if (!field) continue;
      found.push_back({field->field, field->stated, &member.effects, &member.inner, member.pieces});
    }
    return found;
  }

  if (!type.inner) return found;
  const auto is_flexible = [](const contracts::Field &field) {
    return field.count == contracts::Field::kFlexible;
  };
  if ((!is_value && !type.is_reference) || size > HostValue::kMostBytesInWords ||
      (!is_value && llvm::any_of(call_.callee.signature.structs[*type.inner].fields, is_flexible)))
    return std::nullopt;
  for (uint64_t offset = 0; offset + sizeof(void *) <= size; ++offset) {
    std::optional<PointerField> field = typed(offset);
    if (!field) continue;
    field->effects = field->inner_effects = inner_effects(index);
    found.push_back(*field);
    offset += sizeof(void *) - 1;
  }
  return found;
}

}  // namespace hostrpc::pass
