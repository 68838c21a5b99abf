// A device variable's initialiser runs in the compiler, so only what its value refers to is device
// code.
#pragma once

#include <clang/AST/APValue.h>
#include <clang/AST/Decl.h>

namespace hostrpc::frontend {

// Calls `visit` for each function and variable whose address is part of `value`.
inline void for_each_address(const clang::APValue &value,
                             llvm::function_ref<void(const clang::ValueDecl *)> visit) {
  const auto visit_parts = [&](unsigned count, auto part) {
    for (unsigned i = 0; i < count; ++i) for_each_address(part(i), visit);
  };
  const clang::ValueDecl *target = nullptr;
  if (value.isLValue()) {
    target = value.getLValueBase().dyn_cast<const clang::ValueDecl *>();
  } else if (value.isMemberPointer()) {
    target = value.getMemberPointerDecl();
  } else if (value.isUnion() && value.getUnionField() != nullptr) {
    for_each_address(value.getUnionValue(), visit);
  } else if (value.isStruct()) {
    visit_parts(value.getStructNumBases(),
                [&](unsigned i) -> auto & { return value.getStructBase(i); });
    visit_parts(value.getStructNumFields(),
                [&](unsigned i) -> auto & { return value.getStructField(i); });
  } else if (value.isArray()) {
    visit_parts(value.getArrayInitializedElts(),
                [&](unsigned i) -> auto & { return value.getArrayInitializedElt(i); });
    if (value.hasArrayFiller()) for_each_address(value.getArrayFiller(), visit);
  }
  if (target != nullptr) visit(target);
}

}  // namespace hostrpc::frontend
