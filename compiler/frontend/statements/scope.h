// What is known of the variables of one function of device code.
#pragma once

#include "common/contracts/binding.h"
#include "compiler/frontend/statements/effects.h"

namespace hostrpc::frontend {

// What planning any function needs.
struct Planning {
  Sides &sides;
  Effects &effects;
  std::function<std::optional<contracts::FunctionUse>(const clang::FunctionDecl &)> contract_of;
};

class Scope {
 public:
  Scope(Planning &planning, const clang::FunctionDecl &function);

  Planning &planning() const { return planning_; }
  Sides &sides() const { return planning_.sides; }
  const clang::FunctionDecl &function() const { return function_; }

  // Whether the name stands for a host variable, or for a constant that holds the address of one.
  bool names_host_variable(const clang::DeclRefExpr &name) const;
  // Whether it stands for a variable that the device knows only by the host's address.
  bool names_host_object(const clang::DeclRefExpr &name) const;
  // Whether it stands for a local variable that no pointer or reference can reach.
  bool names_private(const clang::DeclRefExpr &name) const;
  // Whether the variable is a container that the function keeps to itself, and so on the device.
  bool stays_on_device(const clang::VarDecl &variable) const;
  // Whether the object is of a host class, and is not such a container.
  bool is_of_host_class(const clang::Expr &object) const;

  void add_host_object(const clang::VarDecl &variable) {
    host_objects_.insert(&variable);
    copies_.erase(&variable);
  }
  // For a reference, a pointer or an iterator that the host has initialised.
  void add_alias(const clang::VarDecl &variable) { aliases_.insert(&variable); }
  bool names_alias(const clang::Expr &expr) const;
  // With OpenMP: a clause gives the region its own copy of the variable.
  void add_copy(const clang::VarDecl &variable) { copies_.insert(&variable); }
  bool has_copy(const clang::VarDecl &variable) const { return copies_.contains(&variable); }
  void enter_region();
  bool is_in_region() const { return is_in_region_; }

  Effects::Set effects_of_node(const clang::Stmt &node, Trust trust) const;
  Effects::Set effects_of_tree(const clang::Stmt *node, Trust trust) const;

 private:
  void find_uses(const clang::Stmt *node, llvm::SmallVectorImpl<const clang::Stmt *> &path);
  void note_use(const clang::DeclRefExpr &name, llvm::ArrayRef<const clang::Stmt *> path);
  bool is_device_method_call(const clang::Stmt &call, const clang::Stmt *parent) const;
  bool may_lead_to_host(const clang::Stmt &node) const;
  const clang::VarDecl *aliased(const clang::VarDecl &variable) const;

  Planning &planning_;
  const clang::FunctionDecl &function_;
  bool is_in_region_ = false;
  llvm::DenseSet<const clang::VarDecl *> exposed_;
  llvm::DenseSet<const clang::VarDecl *> assigned_;
  llvm::DenseSet<const clang::VarDecl *> handed_on_;  // Other than to its own methods.
  llvm::DenseSet<const clang::VarDecl *> host_objects_;
  llvm::DenseSet<const clang::VarDecl *> copies_;
  llvm::DenseSet<const clang::VarDecl *> aliases_;
};

}  // namespace hostrpc::frontend
