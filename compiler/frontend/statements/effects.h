// What evaluating some code may do, as far as that decides whether a device operand can be
// evaluated ahead of the host's part of its statement.
#pragma once

#include <llvm/ADT/SetVector.h>

#include <map>

#include "compiler/frontend/statements/sides.h"

namespace hostrpc::frontend {

// What is assumed of the user's functions. Their bodies may differ between the two compilations, so
// only the first two give plans on which those agree.
enum class Trust : uint8_t { kFull, kNone, kByCode };

// Visits what `node` may evaluate, with the bodies of its lambdas. Failures are left out: an
// assertion looks different in the two compilations, and nothing follows it.
void for_each_evaluated(const clang::Stmt *node,
                        llvm::function_ref<void(const clang::Stmt &)> visit);

class Effects {
 public:
  using Set = unsigned;
  static constexpr Set kUsesStreams = 1;  // Or other state of the C library.
  static constexpr Set kReadsHost = 2;
  static constexpr Set kWritesHost = 4;
  static constexpr Set kReadsMemory = 8;  // Any that a pointer could reach.
  static constexpr Set kWritesMemory = 16;
  static constexpr Set kFollowsPointers = 32;
  static constexpr Set kSetsErrno = 64;
  static constexpr Set kNamesErrno = 128;
  static constexpr Set kIsUnseen = 256;
  static constexpr Set kOfUnseenCode = 511;
  // The code is seen to reach, by itself, memory that both sides may use.
  static constexpr Set kSharesMemory = 512;
  static constexpr Set kAll = 1023;

  // For code whose pointers may be into the host's memory.
  static Set with_host_memory(Set set) {
    return set | ((set & kReadsMemory) != 0 ? kReadsHost : 0) |
           ((set & kWritesMemory) != 0 ? kWritesHost : 0);
  }

  // Whether a variable is one that no pointer can reach, or one that lives on the host.
  struct Variables {
    llvm::function_ref<bool(const clang::DeclRefExpr &)> is_private;
    llvm::function_ref<bool(const clang::DeclRefExpr &)> is_hosts;
  };

  explicit Effects(Sides &sides) : sides_(sides) {}

  // Of the node alone, without its children.
  Set of_node(const clang::Stmt &node, Trust trust, const Variables &variables);
  Set of_function(const clang::FunctionDecl &function);

  // The first thing in the function's code that only the device has, or null.
  const clang::ValueDecl *device_need(const clang::FunctionDecl &function);
  // Adds the device functions under `node` that other files define. They count as making no host
  // call, which the link checks.
  void add_unseen_functions(const clang::Stmt *node,
                            llvm::SetVector<const clang::FunctionDecl *> &unseen);

 private:
  struct Known {
    Set effects = 0;
    const clang::ValueDecl *device_need = nullptr;
    llvm::SetVector<const clang::FunctionDecl *> unseen;
  };

  const Known &study(const clang::FunctionDecl &function);
  const clang::ValueDecl *device_need_of(const clang::Stmt &node);
  Set of_call(const clang::Stmt &node, const clang::FunctionDecl &callee, Trust trust,
              const Variables &variables);
  Set of_library_call(const clang::Stmt &node, const clang::FunctionDecl &callee,
                      const Variables &variables);
  Set of_users_function(const clang::FunctionDecl &function, Trust trust);
  Set of_lifetime(clang::QualType type, Trust trust, bool is_only_destroyed);
  Set of_elements(const clang::Stmt &node, const clang::FunctionDecl &callee, Trust trust);
  Set of_argument(const clang::Expr &argument, bool is_printed, const Variables &variables);
  Set of_name(const clang::DeclRefExpr &name, Trust trust, const Variables &variables);
  Set of_write(const clang::Expr &target, const Variables &variables);

  Sides &sides_;
  std::map<const clang::FunctionDecl *, Known> known_;
  llvm::DenseSet<const clang::CXXRecordDecl *> in_lifetime_;
};

}  // namespace hostrpc::frontend
