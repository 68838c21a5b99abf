// The clang plugin's part in a compilation with OpenMP offloading. It stands ahead of CodeGen.
#pragma once

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Type.h>

#include "compiler/frontend/ast/device_walk.h"
#include "compiler/frontend/ast/relaxation.h"
#include "compiler/frontend/record/unit.h"
#include "compiler/frontend/statements/held_bodies.h"

namespace hostrpc::frontend {

// OpenMP allows the calls as it is, so `relaxation` only says whose a header is.
std::unique_ptr<clang::ASTConsumer> make_openmp_consumer(clang::CompilerInstance &compiler,
                                                         std::shared_ptr<Relaxation> relaxation,
                                                         std::shared_ptr<HeldBodies> held,
                                                         std::shared_ptr<Unit> unit);

// region_uses.cpp
struct RegionUses {
  DeviceCode code;
  llvm::SetVector<const clang::VarDecl *> variables;  // Those that are not `declare target`.
  // The types of the functions whose address is taken.
  std::vector<const clang::FunctionProtoType *> pointer_types;
};
RegionUses find_region_uses(Relaxation &relaxation, llvm::ArrayRef<clang::Decl *> definitions);

// host_symbols.cpp. Defines the unit's id, and an alias for each callee with internal linkage.
void define_host_symbols(clang::CompilerInstance &compiler, const Unit &unit);

}  // namespace hostrpc::frontend
