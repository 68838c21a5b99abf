// Records the host functions that device code calls, and sees that each is emitted on the host
// only.
#pragma once

#include <clang/AST/Mangle.h>

#include "compiler/frontend/ast/device_abi.h"
#include "compiler/frontend/ast/device_walk.h"
#include "compiler/frontend/record/unit.h"
#include "compiler/frontend/record/user_contracts.h"

namespace hostrpc::frontend {

// Works at the end of the source file, before CodeGen emits what it has put off.
class CalleeRecorder {
 public:
  CalleeRecorder(clang::CompilerInstance &compiler, Relaxation &relaxation,
                 UserContracts &contracts, Unit &unit);

  // `twin` is what the call names, if it is a virtual one.
  void add(const clang::FunctionDecl &function, const clang::FunctionDecl *twin = nullptr);
  void add_generated(const clang::FunctionDecl &function, Callee::Records records);
  void add(const clang::VarDecl &variable);
  // Refusals are only recorded, and the link reports the reason.
  void refuse(const clang::FunctionDecl &function, const std::string &reason);
  void refuse_call(const clang::FunctionDecl &function, clang::SourceLocation at,
                   const std::string &reason);
  // `host_types` are the types of the pointers to host functions that the file makes.
  void add_pointer_uses(const DeviceCode &code,
                        llvm::ArrayRef<const clang::FunctionProtoType *> host_types);

  // In the host pass: sees that the link finds the functions that the counts of `function` call.
  void add_count_functions(const clang::FunctionDecl &function);
  // In the host pass: adds those of `definitions` that the device passes turned out to call.
  void add_device_imports(const std::vector<clang::Decl *> &definitions);

 private:
  void keep_on_host(const clang::FunctionDecl &function);
  contracts::Signature complete(const contracts::Signature &signature,
                                const clang::FunctionProtoType &type);
  void add_pointer_call(const PointerUse &use);
  std::vector<clang::PresumedLoc> possible_places(clang::SourceLocation at) const;
  Callee describe(const clang::FunctionDecl &function, bool is_virtual_call);

  clang::CompilerInstance &compiler_;
  Relaxation &relaxation_;
  UserContracts &contracts_;
  Unit &unit_;
  clang::ASTNameGenerator symbols_;
  DeviceAbi abi_;
};

}  // namespace hostrpc::frontend
