// The parts of a function of device code that the host is to evaluate. Both compilations of a file
// make this plan: the device's to call those parts, and the host's to define them.
#pragma once

#include <variant>

#include "compiler/frontend/ast/device_walk.h"
#include "compiler/frontend/statements/expression_tree.h"

namespace hostrpc::frontend {

// An expression that the device evaluates, for a parameter of the generated function.
struct Operand {
  clang::Stmt **slot;
  clang::Expr *expr;
  clang::QualType parameter;
  bool is_snapshot;  // The host gets the present value of a glvalue.
  std::string contract = {};
  bool is_untyped = false;  // The parameter has only its bytes.
};

struct Statement {
  enum class Result : uint8_t {
    kNone,
    kValue,      // Or for a glvalue, a reference.
    kNewObject,  // The address of an object that the expression initialises on the host.
  };

  clang::Stmt **slot;
  clang::Expr *expr;
  Result result;
  std::vector<Operand> operands = {};  // In the order of their evaluation.
  std::string fingerprint = {};
  bool is_posted = false;
  // It only prints, and follows no pointer that could lead to a kernel's memory.
  bool is_plain_output = false;
  const clang::Expr *choice = nullptr;  // The `?:` that needs a value in place of this `throw`.
  std::vector<HostUse> callees = {};
  std::vector<std::string> variables = {};  // Those that it reads, if it does nothing else.
  // Device functions that are evaluated ahead of parts that they follow, and that other files
  // define.
  std::vector<const clang::FunctionDecl *> unseen = {};
};

// An object that lives on the host for as long as a device variable or temporary would have.
struct HostObject {
  clang::Stmt **slot;        // Of the initialiser, or of the MaterializeTemporaryExpr.
  clang::VarDecl *variable;  // Null for a temporary.
  clang::QualType type;
};

struct Refusal {
  clang::SourceLocation location;
  std::string message;
};

struct Plan {
  // Each comes after those that are nested in its operands.
  std::vector<std::variant<Statement, HostObject>> steps;
  std::vector<Refusal> refusals;

  void append(Plan other);
};

struct FunctionPlan {
  Plan chosen;
  // In the host's compilation: what the device's may have chosen instead.
  Plan alternative;
  llvm::SmallVector<clang::CapturedStmt *> regions;
  llvm::SmallVector<clang::VarDecl *> variables;  // Those whose initialisers change.
};

// function_plan.cpp. With `only_regions` the function is the host's, and has OpenMP's regions.
FunctionPlan plan_function(Planning &planning, clang::FunctionDecl &function, bool only_regions);

// partition.cpp. `variable` is the one that the expression initialises, if any.
Plan plan_expression(const Scope &scope, ExpressionTree &tree, clang::VarDecl *variable,
                     Trust trust);

// The nodes under `root` that one call evaluates, and those that become its operands.
struct Part {
  Node &root;
  llvm::SmallVector<Node *> members = {};  // In the order in which they are completed.
  llvm::SmallVector<Node *> operands = {};
  llvm::SmallVector<Node *> sequence = {};  // Both together, in that order.
};

// operands.cpp
bool is_snapshot(const Scope &scope, const Part &part, const Node &operand);
// Whether the part's result could refer to its operands or temporaries.
bool gives_address(const Scope &scope, const Node &root);
Operand make_operand(const Scope &scope, const Part &part, const Node &operand);

// describe.cpp
Statement describe_part(const Scope &scope, const Part &part, Statement::Result result);

// refusals.cpp. The last is for a value of a host class that is neither a variable's nor a
// temporary's.
std::optional<Refusal> check_types(const Scope &scope, const Statement &statement);
std::optional<Refusal> check_runs_on_host(const Scope &scope, const Node &member);
std::optional<Refusal> check_layout(const Scope &scope, const Node &root);
std::optional<Refusal> check_variable(const Scope &scope, const Node &node);
std::optional<Refusal> check_device_value(const Scope &scope, const Node &node);
std::optional<Refusal> check_declaration(const Scope &scope, const clang::VarDecl &variable);
std::optional<Refusal> check_sequence(const Node &object, const Node &later_operand);
Refusal refuse_object(const Scope &scope, const Node &node);

// fingerprint.cpp. Returns a digest of all that the generated function depends on.
std::string fingerprint(const Scope &scope, const Part &part, const Statement &statement);
std::string fingerprint(clang::QualType type, clang::ASTContext &context);

}  // namespace hostrpc::frontend
