// What the front end had to assume when it made a function of a statement.
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "compiler/common/records.h"
#include "compiler/pass/ir/call_graph.h"
#include "compiler/pass/prepare/prepare.h"
#include "compiler/summary/summaries.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

SmallVector<StringRef> list_in(const CallInst &call, StringRef record) {
  SmallVector<StringRef> items;
  call.getFnAttr(record).getValueAsString().split(items, ';', -1, false);
  return items;
}

// Reading a host variable, or failing, cannot show in the output.
bool calls_host(const Function &function) {
  return any_of(reachable_from(function), [](const Function *reached) {
    return any_of(instructions(*reached), [](const Instruction &instruction) {
      const auto *call = dyn_cast<CallInst>(&instruction);
      return call != nullptr && call->hasFnAttr(records::kName) && !call->doesNotReturn() &&
             !call->hasFnAttr(records::kVariables) && !call->hasFnAttr(kInCase);
    });
  });
}

std::string refusal(const CallInst &call, const Options &options) {
  const Module &program = *call.getModule();
  if (options.summaries != nullptr && !options.summaries->is_programs(callee_symbol(call))) {
    return "the compilation for the host does not see the same statement, as happens under "
           "'#ifdef __CUDA_ARCH__'; move it into a device function that both see, or assign the "
           "values that differ to variables first";
  }
  for (const StringRef name : list_in(call, records::kCallees)) {
    if (!options.forward_only.allows(name))
      return "'" + name.str() + "' is not in --hostrpc-forward-only; list it";
  }
  for (const StringRef symbol : list_in(call, records::kHostOnly)) {
    const Function *function = program.getFunction(symbol);
    if (function != nullptr && !function->isDeclaration())
      return "another file defines '" + demangle(symbol) +
             "' for the device; make it 'declare target' in this file too";
  }
  for (const StringRef symbol : list_in(call, records::kOvertaking)) {
    const Function *function = program.getFunction(symbol);
    if (function != nullptr && calls_host(*function))
      return "its operand '" + demangle(symbol) +
             "' is in another file and calls the host, which would happen too early; assign that "
             "operand to a variable first";
  }
  return "";
}

}  // namespace

void check_statements(Module &program, const Options &options, Diagnostics &diagnostics) {
  for (const CallInst *call : calls_of_declarations(program)) {
    if (!call->hasFnAttr(records::kStatement)) continue;
    if (const std::string reason = refusal(*call, options); !reason.empty())
      diagnostics.error(*call, cannot_outline(callee_name(*call), reason));
  }
}

}  // namespace hostrpc::pass
