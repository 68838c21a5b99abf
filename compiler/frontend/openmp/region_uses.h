// Finds the functions that a file's target regions may take from the host.
//
// OpenMP compiles for the device each function that a region reaches and that the file defines, and
// another file may define more. So only the link knows which calls are the host's. The front end
// describes every function that could be, wherever the file uses it.
#pragma once

#include <clang/AST/Type.h>

#include "compiler/frontend/ast/device_walk.h"
#include "compiler/frontend/ast/relaxation.h"

namespace hostrpc::frontend {

struct RegionUses {
  DeviceCode code;
  std::vector<const clang::FunctionProtoType *>
      pointer_types;  // Of functions whose address is taken.
};

RegionUses find_region_uses(Relaxation &relaxation, llvm::ArrayRef<clang::Decl *> definitions);

// Whether it is `declare target device_type(host)`.
bool is_for_host_only(const clang::FunctionDecl &function);

}  // namespace hostrpc::frontend
