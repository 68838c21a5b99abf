#include "compiler/summary/memory_model.h"

#include <algorithm>
#include <utility>

#include "compiler/summary/parameters.h"

namespace hostrpc::summary {

using contracts::PointerEffects;

namespace {

Objects only(unsigned number) {
  Objects objects;
  objects.set(number);
  return objects;
}

PointerEffects operator|(const PointerEffects &one, const PointerEffects &other) {
  return {.reads = one.reads || other.reads,
          .writes = one.writes || other.writes,
          .keeps = one.keeps || other.keeps,
          .frees = one.frees || other.frees,
          .reaches_unseen_code = one.reaches_unseen_code || other.reaches_unseen_code,
          .shows_address = one.shows_address || other.shows_address,
          .meets_others = one.meets_others || other.meets_others,
          .steps_back = one.steps_back || other.steps_back,
          .alignment = std::max(one.alignment, other.alignment)};
}

}  // namespace

MemoryModel::MemoryModel(const contracts::Signature &signature) : signature_(signature) {
  for (const contracts::Type &type : signature.parameters) {
    if (type.kind == contracts::Kind::kPointer)
      parameters_ |= add({Kind::kParameter, type.pointee.kind == contracts::Kind::kPointer});
    else
      add({Kind::kOwn});
  }
  lent_ = parameters_;
  for (unsigned parameter = 0; parameter < signature.parameters.size(); ++parameter) {
    Members &members = members_.emplace_back();
    members.any = add_member(members, parameters_.test(parameter));
    objects_[parameter].at_start = only(members.any.pointer);
    several_.set(members.any.pointer);
  }
  anything_ = add({Kind::kAnything});
  assembled_ = add({Kind::kAnything});
  library_ = add({Kind::kLibrary});
}

MemoryModel::Member MemoryModel::add_member(Members &members, bool is_in_memory) {
  const Member member{static_cast<unsigned>(objects_.size()),
                      static_cast<unsigned>(objects_.size() + 1)};
  const Objects beyond = only(member.beyond);
  const Objects pointer = add({.kind = Kind::kInner, .at_start = beyond});
  add({.kind = Kind::kInner, .at_start = beyond});
  inner_ |= pointer | beyond;
  lent_ |= inner_;
  several_ |= beyond;
  members.in_memory |= is_in_memory ? pointer | beyond : beyond;
  return member;
}

bool MemoryModel::has_members(const Objects &address) const {
  return !address.empty() && static_cast<size_t>(address.find_first()) < members_.size();
}

Objects MemoryModel::member(unsigned parameter, std::optional<int64_t> offset) {
  Members &members = members_[parameter];
  if (!offset || *offset < 0) return only(members.any.pointer);
  if (kind_of_member(signature_, parameter, *offset) == contracts::Kind::kInteger)
    return assembled_;
  const auto [entry, is_new] = members.fixed.try_emplace(*offset);
  if (is_new) entry->second = add_member(members, parameters_.test(parameter));
  return only(entry->second.pointer);
}

Objects MemoryModel::add(Object object) {
  const Objects added = only(objects_.size());
  if (object.kind == Kind::kShadow) shadows_ |= added;
  objects_.push_back(std::move(object));
  return added;
}

void MemoryModel::flag(const Objects &pointer, Flag flag) {
  for (const unsigned number : pointer &lent_) objects_[number].effects.*flag = true;
}

// A struct in the host's memory may hold the address that another argument had in an earlier call,
// so that argument needs the same address again.
void MemoryModel::meet(const Objects &left, const Objects &right) {
  const Objects both = (left | right) & lent_;
  if (both.count() > 1 || both.intersects(several_)) flag(both, &PointerEffects::meets_others);
  for (const auto [parameter, members] : llvm::enumerate(members_)) {
    for (const auto &[held, other] : {std::tie(left, right), std::tie(right, left)}) {
      if (held.intersects(members.in_memory))
        flag((other & parameters_) - only(parameter), &PointerEffects::shows_address);
    }
  }
}

void MemoryModel::align(const Objects &address, uint64_t alignment) {
  for (const unsigned number : address &lent_) {
    uint32_t &most = objects_[number].effects.alignment;
    most = std::max<uint64_t>(most, std::min<uint64_t>(alignment, 1U << 31));
  }
}

void MemoryModel::access(const Objects &address, Flag how, uint64_t alignment) {
  flag(address, how);
  align(address, alignment);
  if (address.intersects(anything_) || address.intersects(assembled_) || address.intersects(inner_))
    summary_.reaches_kernels_memory = true;
  if (!address.intersects(shadows_)) return;
  summary_.reaches_kernels_memory = true;
  summary_.device_variable = objects_[(address & shadows_).find_first()].text;
}

Objects MemoryModel::load_private(const Objects &address) const {
  Objects value;
  for (const unsigned number : address) value |= objects_[number].contents;
  return value;
}

Objects MemoryModel::load(const Objects &address, std::optional<int64_t> offset) {
  Objects value = load_number(address);
  for (const unsigned number : address)
    value |= number < members_.size() ? member(number, offset) : objects_[number].at_start;
  return value;
}

Objects MemoryModel::load_number(const Objects &address) const {
  Objects value = load_private(address);
  for (const unsigned number : address) {
    switch (objects_[number].kind) {
      case Kind::kAnything:
      case Kind::kShadow: value |= outside_ | anything_; break;
      case Kind::kParameter:
      case Kind::kInner: value |= outside_; break;
      case Kind::kVariable:
      case Kind::kConstant: value |= anything_; break;
      case Kind::kLibrary: value |= library_; break;
      case Kind::kOwn: break;
    }
  }
  return value;
}

// A shadow is not followed outside the function's own memory, where it would be mixed with all
// other pointers and make a right program an error.
void MemoryModel::store(const Objects &address, const Objects &value) {
  if (value.empty()) return;
  for (const unsigned number : address) {
    Object &object = objects_[number];
    if (object.kind == Kind::kOwn) {
      merge(object.contents, value);
      continue;
    }
    merge(object.kind == Kind::kVariable ? object.contents : outside_, value - shadows_);
    object.is_translated ? hand_back(value) : keep(value);
  }
}

void MemoryModel::store_number(const Objects &address) {
  for (const unsigned number : address) {
    if (objects_[number].kind == Kind::kOwn) merge(objects_[number].contents, assembled_);
  }
}

void MemoryModel::keep(const Objects &pointer) { merge(lasting_, pointer); }

void MemoryModel::hand_back(const Objects &pointer) { keep(pointer - lent_); }

void MemoryModel::give_to_unseen_code(const Objects &pointer) { merge(given_away_, pointer); }

void MemoryModel::run_unseen_code() {
  runs_unseen_code_ = true;
  summary_.reaches_kernels_memory = true;
}

Objects MemoryModel::reachable_from(Objects pointer) const {
  for (bool has_grown = true; has_grown;) {
    Objects held = load_private(pointer);
    for (const unsigned number : pointer) held |= objects_[number].at_start;
    has_grown = pointer |= held;
  }
  return pointer;
}

bool MemoryModel::settle() {
  merge(lasting_, reachable_from(lasting_));
  flag(lasting_, &PointerEffects::keeps);
  if (runs_unseen_code_) give_to_unseen_code(lasting_ | outside_);
  merge(given_away_, reachable_from(given_away_));
  for (const Flag any :
       {&PointerEffects::reaches_unseen_code, &PointerEffects::reads, &PointerEffects::writes})
    flag(given_away_, any);
  for (const unsigned number : given_away_) {
    if (objects_[number].kind == Kind::kOwn) merge(objects_[number].contents, anything_);
  }
  if (given_away_.intersects(lent_)) merge(outside_, anything_);
  return std::exchange(has_grown_, false);
}

Summary MemoryModel::conclude() {
  for (const auto [parameter, members] : llvm::enumerate(members_)) {
    summary_.effects.push_back(objects_[parameter].effects);
    contracts::Footprint &footprint = summary_.footprints.emplace_back();
    footprint.inner = objects_[members.any.pointer].effects | objects_[members.any.beyond].effects;
    if (footprint.inner == PointerEffects()) footprint.members.emplace();
    for (const auto &[offset, member] : members.fixed) {
      const contracts::MemberFootprint found{offset, objects_[member.pointer].effects,
                                             objects_[member.beyond].effects};
      footprint.inner = footprint.inner | found.effects | found.inner;
      if (footprint.members && found != contracts::MemberFootprint{offset})
        footprint.members->push_back(found);
    }
    // Bytes that are neither declared nor followed as pointers are numbers, wherever they are
    // copied.
    const contracts::Type &type = signature_.parameters[parameter];
    const PointerEffects unfollowed = {.keeps = true, .shows_address = true, .meets_others = true};
    const contracts::Shape &held = parameters_.test(parameter) ? type.pointee : type;
    if (!type.inner && !held.holds_pointers && (footprint.inner | unfollowed) == unfollowed)
      footprint = {.members = std::vector<contracts::MemberFootprint>()};
  }
  return summary_;
}

}  // namespace hostrpc::summary
