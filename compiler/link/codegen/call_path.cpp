#include "compiler/link/codegen/call_path.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include "compiler/pass/ir/names.h"

namespace hostrpc::link {

using namespace llvm;

namespace {

constexpr StringLiteral kWaitPrefix = "__hostrpc_wait_";

// Bounds the search, which recursion would make endless.
constexpr unsigned kHelperDepth = 3;

using Blocks = df_iterator_default_set<const BasicBlock *>;

bool can_return_avoiding(const Function &function, Blocks avoided) {
  return any_of(depth_first_ext(&function, avoided),
                [](const BasicBlock *block) { return isa<ReturnInst>(block->getTerminator()); });
}

bool always_calls_within(const Function &function, unsigned depth) {
  if (is_call_path_entry(function)) return true;
  if (depth == 0) return false;
  Blocks calling;
  for (const Instruction &instruction : instructions(function)) {
    const auto *call = dyn_cast<CallBase>(&instruction);
    const Function *callee = call != nullptr ? call->getCalledFunction() : nullptr;
    if (callee != nullptr && always_calls_within(*callee, depth - 1))
      calling.insert(instruction.getParent());
  }
  return !calling.empty() && !can_return_avoiding(function, calling);
}

}  // namespace

bool is_call_path_entry(const Function &function) {
  return !function.isDeclaration() && (function.getName().starts_with(pass::kWrapperPrefix) ||
                                       function.getName().starts_with(kWaitPrefix));
}

bool reaches_call_path(const Function &function) {
  return any_of(make_pointee_range(reachable_from(function)), is_call_path_entry);
}

bool always_calls_host(const Function &function) {
  return always_calls_within(function, kHelperDepth);
}

bool is_unconditional(const CallBase &call) {
  Blocks own;
  own.insert(call.getParent());
  return !can_return_avoiding(*call.getFunction(), own);
}

}  // namespace hostrpc::link
