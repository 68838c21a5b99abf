#include "compiler/summary/memory_model.h"

#include <algorithm>
#include <utility>

namespace hostrpc::summary {

using contracts::PointerEffects;

MemoryModel::MemoryModel(const contracts::Signature &signature) {
  for (const contracts::Type &type : signature.parameters)
    parameters_ |= add({Kind::kParameter, type.pointee.kind == contracts::Kind::kPointer});
  anything_ = add({Kind::kAnything});
  assembled_ = add({Kind::kAnything});
  library_ = add({Kind::kLibrary});
  outside_ = anything_;
  summary_.effects.resize(signature.parameters.size());
}

Objects MemoryModel::add(Object object) {
  Objects added;
  added.set(objects_.size());
  if (object.kind == Kind::kShadow) shadows_ |= added;
  objects_.push_back(std::move(object));
  return added;
}

void MemoryModel::flag(const Objects &pointer, Flag flag) {
  for (const unsigned parameter : pointer &parameters_) summary_.effects[parameter].*flag = true;
}

void MemoryModel::align(const Objects &address, uint64_t alignment) {
  for (const unsigned parameter : address &parameters_) {
    uint32_t &most = summary_.effects[parameter].alignment;
    most = std::max<uint64_t>(most, std::min<uint64_t>(alignment, 1U << 31));
  }
}

void MemoryModel::access(const Objects &address, Flag how, uint64_t alignment) {
  flag(address, how);
  align(address, alignment);
  if (address.intersects(anything_) || address.intersects(assembled_))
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

Objects MemoryModel::load(const Objects &address) const {
  Objects value = load_private(address);
  for (const unsigned number : address) {
    switch (objects_[number].kind) {
      case Kind::kAnything:
      case Kind::kParameter:
      case Kind::kShadow: value |= outside_; break;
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

void MemoryModel::hand_back(const Objects &pointer) { keep(pointer - parameters_); }

void MemoryModel::give_to_unseen_code(const Objects &pointer) { merge(given_away_, pointer); }

void MemoryModel::run_unseen_code() {
  runs_unseen_code_ = true;
  summary_.reaches_kernels_memory = true;
}

Objects MemoryModel::reachable_from(Objects pointer) const {
  for (bool has_grown = true; has_grown;) has_grown = pointer |= load_private(pointer);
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
  return std::exchange(has_grown_, false);
}

}  // namespace hostrpc::summary
