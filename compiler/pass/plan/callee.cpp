#include "compiler/pass/plan/callee.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "compiler/common/policy.h"
#include "compiler/common/records.h"
#include "compiler/common/signature_record.h"
#include "compiler/pass/ir/result_uses.h"
#include "compiler/summary/summaries.h"

namespace hostrpc::pass {
namespace {

using contracts::Kind;
using llvm::CallInst;
using llvm::StringRef;

StringRef record(const CallInst &call, StringRef key) {
  return call.getAttributes().getFnAttr(key).getValueAsString();
}

// The C library's sizes are size_t or int, and its results are signed.
contracts::Type type_from_ir(const llvm::Type &type, bool is_result) {
  contracts::Type found;
  found.size = type.getScalarSizeInBits() / 8;
  if (type.isPointerTy()) {
    found.kind = Kind::kPointer;
  } else if (type.isIntegerTy()) {
    found.kind = Kind::kInteger;
    found.is_signed = is_result || found.size < sizeof(size_t);
  } else {
    found.kind = type.isVoidTy() ? Kind::kVoid : Kind::kFloat;
  }
  return found;
}

// The optimiser's own calls have no source types, nor has IR that did not come from the front end.
contracts::Signature signature_from_ir(const CallInst &call) {
  contracts::Signature signature;
  signature.result = type_from_ir(*call.getType(), true);
  for (const llvm::Type *type : call.getFunctionType()->params())
    signature.parameters.push_back(type_from_ir(*type, false));
  signature.is_variadic = call.getFunctionType()->isVarArg();
  return signature;
}

// __attribute__((format)) is a contract too.
void add_declared_format(const CallInst &call, contracts::FunctionUse &use) {
  const auto [family, index] = record(call, records::kFormat).split(' ');
  uint32_t parameter = 0;
  if (use.format != Format::kNone || index.getAsInteger(10, parameter) ||
      parameter >= use.parameters.size())
    return;
  use.format = family == "printf" ? Format::kPrintf : Format::kScanf;
  use.format_parameter = parameter;
  use.parameters[parameter] = {Extent::kText, Access::kRead};
}

Callee describe_callee(const CallInst &call, const contracts::ContractSet &side_files) {
  Callee callee;
  callee.signature =
      records::decode(record(call, records::kSignature)).value_or(signature_from_ir(call));
  callee.first_operand = call.hasStructRetAttr() ? 1 : 0;
  callee.end_operand = call.arg_size() - (is_through_pointer(call) ? 1 : 0);
  if (record(call, records::kTeam).getAsInteger(10, callee.team)) callee.team = 0;
  callee.is_plain_output = record(call, records::kStatement) == records::kPlainOutput;
  callee.is_users = record(call, records::kOrigin) == records::kUser;

  const contracts::ParsedFile recorded =
      contracts::parse_line({}, record(call, records::kContract));
  const StringRef symbol =
      callee_symbol(call).split(records::kLocalInfix).first.split(records::kVirtualSuffix).first;
  // A helper's call bears the name of the source's function, whose contract is not the helper's.
  const std::string name = is_of_helper(call) ? symbol.str() : callee_name(call);
  const contracts::Entry *entry = recorded.entries.empty()
                                      ? side_files.find(symbol, name, callee.signature)
                                      : &recorded.entries.front();
  callee.has_users_contract = entry != nullptr;
  if (entry == nullptr && !callee.is_users)
    entry = contracts::library_entry(symbol, callee.signature);
  callee.has_library_contract = entry != nullptr && !callee.has_users_contract;
  if (entry != nullptr) {
    callee.use = bind(*entry, callee.signature);
    callee.runs_on_device = entry->on_device && llvm::is_contained(entry->names, symbol);
  }
  callee.use.parameters.resize(callee.signature.parameters.size());
  add_declared_format(call, callee.use);
  return callee;
}

// The C library reaches a kernel's memory only through the data or the code that it is given.
bool is_plain_library_call(const CallInst &call, const Callee &callee,
                           summary::Summaries *summaries) {
  const auto takes = [&](auto is_wanted) {
    return llvm::any_of(callee.signature.parameters, is_wanted);
  };
  if (takes([](const contracts::Type &type) { return type.kind == Kind::kCode; })) return false;
  if (callee.has_library_contract) return true;
  const auto leads_to_data = [](const contracts::Type &type) {
    return type.kind == Kind::kPointer ? type.pointee.kind != Kind::kOpaque : type.holds_pointers;
  };
  return !callee.is_users && !callee.signature.is_variadic && !takes(leads_to_data) &&
         summary::is_in_c_library(callee_symbol(call)) &&
         (summaries == nullptr || !summaries->is_programs(callee_symbol(call)));
}

// A summary counts on the translation of what is stored through a T **, which a handle does not
// get.
bool stores_untranslated_pointers(const Callee &callee) {
  for (const auto [type, stated, effects] :
       llvm::zip(callee.signature.parameters, callee.use.parameters, callee.use.effects)) {
    if (type.pointee.kind == Kind::kPointer && effects.writes && stated &&
        (stated->extent == Extent::kNone || stated->extent == Extent::kKept))
      return true;
  }
  return false;
}

void keep_all_pointers(contracts::FunctionUse &use) {
  for (contracts::PointerEffects &effects : use.effects) effects.keeps = true;
  for (contracts::Footprint &footprint : use.footprints) {
    footprint.inner.keeps = true;
    footprint.members.reset();
    footprint.pieces.reset();
  }
}

bool is_read_as_string(const llvm::Use &use, const contracts::ContractSet &side_files) {
  const auto *call = dyn_cast<CallInst>(use.getUser());
  if (call == nullptr || !call->isArgOperand(&use)) return false;
  const Callee reader = describe_callee(*call, side_files);
  const size_t index = use.getOperandNo() - reader.first_operand;
  if (index >= reader.use.parameters.size()) return reader.use.format == Format::kPrintf;
  const std::optional<contracts::PointerUse> &stated = reader.use.parameters[index];
  return stated && stated->access == Access::kRead &&
         (stated->extent == Extent::kText || stated->extent == Extent::kNumber);
}

// A copy up to the terminator then serves as well as the host's pointer.
bool is_result_only_a_string(llvm::Value &function, const contracts::ContractSet &side_files) {
  return llvm::all_of(function.users(), [&](llvm::User *user) {
    auto *call = dyn_cast<CallInst>(user);
    if (call == nullptr || call->getCalledOperand() != &function) return false;
    const ResultUses uses = find_result_uses(*call);
    return !uses.escapes && !uses.is_freed && !uses.is_compared && !uses.accesses.empty() &&
           llvm::all_of(uses.accesses,
                        [&](const llvm::Use *use) { return is_read_as_string(*use, side_files); });
  });
}

// A copy would miss that change.
bool may_result_change(const CallInst &call, summary::Summaries &summaries) {
  return llvm::any_of(*call.getModule(), [&](const llvm::Function &other) {
    return other.isDeclaration() && !other.isIntrinsic() && !other.use_empty() &&
           summaries.changes_result(llvm::GlobalValue::dropLLVMManglingEscape(other.getName()),
                                    callee_symbol(call));
  });
}

// A handle may point to pinned or managed memory, and the device runtime does not look at it.
bool follows_handle(const Callee &callee) {
  for (const auto [type, stated, effects] :
       llvm::zip(callee.signature.parameters, callee.use.parameters, callee.use.effects)) {
    const bool is_handle = stated
                               ? stated->extent == Extent::kNone
                               : type.kind == Kind::kPointer && type.pointee.kind == Kind::kOpaque;
    if (is_handle && (effects.reads || effects.writes)) return true;
  }
  return false;
}

void add_summary(const CallInst &call, Callee &callee, summary::Summaries *summaries,
                 const contracts::ContractSet &side_files) {
  contracts::FunctionUse &use = callee.use;
  use.reaches_kernels_memory = !is_plain_library_call(call, callee, summaries);
  if (summaries == nullptr || callee.has_library_contract || !use.reaches_kernels_memory ||
      !call.hasFnAttr(records::kSignature) || call.hasFnAttr(records::kVirtualSlot) ||
      is_through_pointer(call))
    return;
  const summary::Summary &summary = summaries->of(callee_symbol(call), callee.signature);
  if (!summary.device_variable.empty() && !use.refusal)
    use.refusal = uses_device_variable(llvm::demangle(summary.device_variable));
  if (!summary.is_certain) return;
  use.effects = summary.effects;
  use.footprints = summary.footprints;
  if (stores_untranslated_pointers(callee)) keep_all_pointers(use);
  const contracts::Shape &text = callee.signature.result.pointee;
  if (summary.reuses_result && text.kind == Kind::kInteger && text.size == 1 &&
      use.result.value_or(Result::kHostText) == Result::kHostText &&
      is_result_only_a_string(*call.getCalledOperand(), side_files) &&
      !may_result_change(call, *summaries)) {
    use.result = Result::kHostText;
    use.result_is_reused = true;
  }
  use.reaches_kernels_memory = summary.reaches_kernels_memory || follows_handle(callee);
  callee.may_read_errno = summary.reads_errno;
  callee.may_write_errno = summary.writes_errno;
}

}  // namespace

StringRef callee_symbol(const CallInst &call) {
  return llvm::GlobalValue::dropLLVMManglingEscape(call.getCalledOperand()->getName());
}

std::string callee_name(const CallInst &call) {
  if (const StringRef name = record(call, records::kName); !name.empty()) return name.str();
  const std::string name = llvm::demangle(callee_symbol(call));
  return name.substr(0, name.find('('));
}

bool is_through_pointer(const CallInst &call) { return callee_symbol(call) == kThroughPointer; }

bool is_thrower(const CallInst &call) {
  return callee_name(call).starts_with("std::__throw_") ||
         (call.hasFnAttr(records::kStatement) && call.doesNotReturn());
}

bool is_of_helper(const CallInst &call) { return callee_symbol(call).starts_with(kHelperPrefix); }

const Callee &Callees::of(const CallInst &call) {
  std::vector<const void *> parts{call.getFunctionType()};
  const llvm::AttributeList attributes = call.getAttributes();
  parts.push_back(attributes.getFnAttr(records::kTeam).getRawPointer());
  for (const StringRef key : records::kOfCallee)
    parts.push_back(attributes.getFnAttr(key).getRawPointer());
  const auto [entry, is_new] = known_.try_emplace(
      Key(callee_symbol(call), call.arg_size(), call.hasStructRetAttr(), std::move(parts)));
  if (is_new) {
    entry->second = describe_callee(call, side_files_);
    add_summary(call, entry->second, summaries_, side_files_);
    // A summary cannot see into the C++ library's streams.
    if (entry->second.is_plain_output)
      entry->second.use.reaches_kernels_memory = entry->second.may_read_errno = false;
  }
  return entry->second;
}

std::vector<CallInst *> calls_of_declarations(llvm::Module &program) {
  std::vector<CallInst *> calls;
  for (llvm::Function &caller : program) {
    for (llvm::Instruction &instruction : instructions(caller)) {
      auto *call = dyn_cast<CallInst>(&instruction);
      const auto *callee =
          call != nullptr ? dyn_cast<llvm::Function>(call->getCalledOperand()) : nullptr;
      if (callee != nullptr && callee->isDeclaration() && !callee->isIntrinsic())
        calls.push_back(call);
    }
  }
  return calls;
}

}  // namespace hostrpc::pass
