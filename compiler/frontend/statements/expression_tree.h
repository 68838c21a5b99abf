// An expression of device code, with what each of its nodes needs of the host.
#pragma once

#include <deque>

#include "compiler/frontend/statements/scope.h"

namespace hostrpc::frontend {

// Where a glvalue lies, or a pointer points.
enum class Place : uint8_t {
  kUnknown,  // The device follows it. The link sees to an address that came from the host.
  kHost,
  kEither,  // The host has found the pointer, which may well be to device memory.
};

// Whether the host may evaluate a node.
enum class Ability : uint8_t {
  kNever,
  kIfForced,  // It takes or gives a value that cannot cross.
  kFreely,
};

struct Node {
  clang::Stmt **slot;
  clang::Expr *expr;
  Node *parent;
  llvm::SmallVector<Node *, 2> children = {};  // In the order of their evaluation.
  bool is_discarded = false;
  bool initialises_variable = false;
  bool is_conditional = false;  // The parent may leave it out.

  Ability ability = Ability::kNever;
  bool needs_host = false;
  bool saves_trip = false;   // By itself it would be a host call.
  bool is_ordinary = false;  // And that call could be carried as it is.
  bool is_tied = false;      // Its value is an object that cannot leave the host.
  bool is_constant = false;  // Nothing under it comes from the device.
  Place place = Place::kUnknown;
  Node *source = nullptr;  // With Place::kEither: where the host finds the pointer.
  // The contract of the parameter that takes this argument, if it has one for the operand's sake.
  llvm::StringRef contract = {};

  // The node is not evaluated in one call with its parent.
  bool is_cut = false;
  // Whether the node needs the host, or saves a trip, or has a child that does and is not cut.
  bool has_need = false;
  bool has_work = false;

  bool is_call() const { return isa<clang::CallExpr, clang::CXXConstructExpr>(expr); }
  bool joins_with_need() const { return has_need && !is_cut; }
  bool joins_with_work() const { return has_work && !is_cut; }
  // Sets has_need and has_work, here and below.
  void update();
  void update_alone();
};

class ExpressionTree {
 public:
  ExpressionTree(const Scope &scope, clang::Stmt **slot, bool is_discarded,
                 bool initialises_variable, Trust trust);

  Node &root() { return nodes_.front(); }
  // The blocks of statement expressions, which are planned by themselves.
  llvm::ArrayRef<clang::StmtExpr *> blocks() const { return blocks_; }

 private:
  Node &add(clang::Stmt **slot, Node *parent, bool is_discarded);
  void add_children(Node &node);
  void add_arguments(Node &node, clang::CallExpr &call);

  const Scope &scope_;
  bool initialises_variable_;
  Trust trust_;
  std::deque<Node> nodes_;
  llvm::SmallVector<clang::StmtExpr *, 1> blocks_;
};

// The function as the source names it, where _FORTIFY_SOURCE has put another in its place.
const clang::FunctionDecl *written_callee(const clang::Stmt &node);
// For a value of a host class.
bool is_made_on_device(const Node &value, const Scope &scope);
// Whether a value of the type can cross as its bytes.
bool can_cross(Sides &sides, clang::QualType type);

// classify_nodes.cpp. Sets what the node needs and can, once its children are done.
void classify(Node &node, const Scope &scope, Trust trust);
// Has the host's pointer come to the device before it is followed. As an operand it then brings its
// bytes along, if those are the device's.
void cut_at_source(Node &node);
// If the value is that of a `new`, the host is to own the memory, and so allocates it.
void allocate_on_host(Node &value, Sides &sides);

// classify_calls.cpp
void classify_call(Node &node, const Scope &scope, Trust trust);
// Calls `visit` for each body of a lambda that is an argument of the call.
void for_each_lambda_argument(const clang::Stmt &call,
                              llvm::function_ref<void(const clang::FunctionDecl &)> visit);

}  // namespace hostrpc::frontend
