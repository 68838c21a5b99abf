#include "compiler/frontend/record/unit.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "compiler/common/records.h"
#include "compiler/pass/host_rpc.h"
#include "compiler/pass/ir/call_graph.h"
#include "compiler/pass/plan/plan.h"
#include "compiler/summary/embedded_code.h"
#include "compiler/summary/marks.h"

namespace hostrpc::frontend {
namespace {

using namespace llvm;

Function *find_function(Module &module, const std::string &symbol) {
  Function *plain = module.getFunction(symbol);
  return plain != nullptr ? plain : module.getFunction("\01" + symbol);
}

// A type that is local to a kernel is mangled after the kernel, which the host pass calls its stub.
std::string without_stub_names(std::string symbol) {
  constexpr StringLiteral kStub = "__device_stub__";
  for (size_t at = symbol.find(kStub); at != std::string::npos && at >= 2;
       at = symbol.find(kStub)) {
    unsigned length = 0;
    if (StringRef(symbol).substr(at - 2, 2).getAsInteger(10, length) || length <= kStub.size())
      break;
    symbol.replace(at - 2, 2 + kStub.size(), std::to_string(length - kStub.size()));
  }
  return symbol;
}

void mark_region_calls(Function &function, const Callee &callee) {
  // On x86-64 the optimiser knows the C library, and would turn printf into a puts with no record.
  function.addFnAttr(Attribute::NoBuiltin);
  for (CallBase *call : pass::direct_calls(function)) {
    const auto refused =
        callee.refused_lines.find(call->getDebugLoc() ? call->getDebugLoc().getLine() : 0);
    if (refused != callee.refused_lines.end())
      pass::add_attribute(*call, records::kRefusal, refused->second);
  }
}

void mark_calls(Function &function, const Callee &callee) {
  // A method that is written in its class has been given an empty body.
  function.deleteBody();
  function.setComdat(nullptr);
  function.removeFnAttr(Attribute::AlwaysInline);
  // Merged calls would lose their source lines.
  function.addFnAttr(Attribute::NoMerge);
  for (const auto &[key, value] : callee.records) {
    if (value.empty()) continue;
    function.addFnAttr(key, value);
    // The link keeps the attributes of one declaration only.
    for (const Use &use : function.uses()) {
      if (pass::is_callee(use))
        cast<CallBase>(use.getUser())->addFnAttr(function.getFnAttribute(key));
    }
  }
}

// clang renames a static __device__ variable once host code uses it, and leaves the kernels that
// it has already emitted with the old name.
void reconnect_static_variables(Module &module) {
  const StringRef infix = module.getTargetTriple().isAMDGCN() ? ".static." : "__static__";
  for (GlobalVariable &variable : module.globals()) {
    const auto [old_name, suffix] = variable.getName().rsplit(infix);
    GlobalVariable *old = suffix.empty() ? nullptr : module.getNamedGlobal(old_name);
    if (old != nullptr && old->isDeclaration()) old->replaceAllUsesWith(&variable);
  }
}

// Files may divide an inline function differently, as each knows only its own shared containers.
void keep_callers_of_statements_private(Module &module) {
  SetVector<Function *> callers;
  for (Function &function : module) {
    if (function.hasFnAttribute(records::kStatement)) callers.insert(&function);
  }
  pass::add_callers(module, callers);
  for (Function *caller : callers) {
    if (!caller->hasLinkOnceLinkage() || pass::is_kernel(*caller)) continue;
    caller->setLinkage(GlobalValue::InternalLinkage);
    caller->setComdat(nullptr);
  }
}

void record_unit(Module &module, const Unit &unit) {
  LLVMContext &context = module.getContext();
  const auto number = [&](unsigned value) {
    return ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), value));
  };
  // In the order of records::UnitField.
  Metadata *const fields[] = {
      number(records::kObjectVersion),     MDString::get(context, unit.id),
      number(unit.for_cpu_device ? 1 : 0), number(unit.optimisation_level),
      number(unit.fuses_freely ? 1 : 0),   number(unit.stands_alone ? 1 : 0)};
  module.getOrInsertNamedMetadata(records::kUnits)->addOperand(MDNode::get(context, fields));
  if (unit.ptxas_options.empty()) return;
  SmallVector<Metadata *> options;
  for (const std::string &option : unit.ptxas_options)
    options.push_back(MDString::get(context, option));
  module.getOrInsertNamedMetadata(records::kPtxasOptions)
      ->addOperand(MDNode::get(context, options));
}

void record_device(Module &module, const Unit &unit) {
  reconnect_static_variables(module);
  lower_managed_variables(module, unit);
  record_pointer_calls(module, unit);
  for (const auto &[symbol, callee] : unit.callees) {
    Function *function = find_function(module, symbol);
    if (function == nullptr) continue;
    mark_calls(*function, callee);
    if (unit.is_openmp) mark_region_calls(*function, callee);
    if (callee.is_local) {
      function->setName(exported_name(callee.host_symbol, unit));
    } else if (callee.host_symbol != symbol) {
      function->setName(callee.host_symbol);
    }
  }
  for (const auto &[symbol, name] : unit.host_variables) {
    if (GlobalVariable *variable = module.getNamedGlobal(symbol))
      variable->addAttribute(records::kName, name);
  }
  if (unit.is_openmp) keep_callers_of_statements_private(module);
  pass::record_team_calls(module);
  record_unit(module, unit);
}

void record_host(Module &module, const Unit &unit) {
  lower_managed_variables(module, unit);
  for (const auto &[symbol, callee] : unit.callees) {
    Function *function = find_function(module, symbol);
    if (function == nullptr || function->isDeclaration()) continue;
    const std::string on_device = without_stub_names(symbol);
    const std::string name = callee.is_local ? exported_name(on_device, unit) : on_device;
    if (name == symbol) continue;
    GlobalAlias::create(GlobalValue::WeakODRLinkage, name, function)
        ->setVisibility(GlobalValue::HiddenVisibility);
  }
  Constant *id = ConstantDataArray::getString(module.getContext(), unit.id);
  auto *marker = new GlobalVariable(module, id->getType(), true, GlobalValue::WeakAnyLinkage, id,
                                    records::kUnitSymbol + unit.id);
  marker->setVisibility(GlobalValue::HiddenVisibility);
  marker->setSection(records::kUnitSection);
  marker->setAlignment(Align(1));
  // lld's --gc-sections would drop the entries that register the kernels.
  SmallVector<GlobalValue *> kept{marker};
  for (GlobalVariable &variable : module.globals()) {
    if (variable.getSection() == records::kSharedEntries) kept.push_back(&variable);
  }
  appendToUsed(module, kept);
}

// The link gives the calls their records, once it has optimised them.
void record_program(Module &module, const Unit &unit, StringRef archs) {
  for (const auto &[symbol, callee] : unit.callees) {
    Function *function = find_function(module, symbol);
    for (const auto &[key, value] : callee.records) {
      if (function != nullptr && !value.empty()) function->addFnAttr(key, value);
    }
  }
  record_unit(module, unit);
  pack_for_link(module, archs);
  record_host(module, unit);
}

struct RecordPass : PassInfoMixin<RecordPass> {
  PreservedAnalyses run(Module &module, ModuleAnalysisManager & /*analyses*/) const {
    drop_annotations(module);
    if (const std::optional<std::string> &archs = unit->program_archs) {
      record_program(module, *unit, *archs);
    } else if (unit->is_device) {
      record_device(module, *unit);
    } else {
      record_host(module, *unit);
      summary::embed_code(module);
      if (!unit->is_openmp) summary::check_shadow_accesses(module);
      if (!unit->is_openmp && !unit->is_hip) record_registration(module, *unit);
    }
    return PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }

  std::shared_ptr<const Unit> unit;
};

struct EmbedPass : PassInfoMixin<EmbedPass> {
  static PreservedAnalyses run(Module &module, ModuleAnalysisManager & /*analyses*/) {
    if (module.getTargetTriple().isGPU() || module.getNamedMetadata(records::kUnits) != nullptr)
      return PreservedAnalyses::all();
    drop_annotations(module);  // OpenMP's host code has them.
    summary::embed_code(module);
    return PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }
};

// Without a link there is no plan to report, so this makes one for the file alone.
struct RemarkPass : PassInfoMixin<RemarkPass> {
  PreservedAnalyses run(Module &module, ModuleAnalysisManager & /*analyses*/) const {
    pass::CallTable table;
    consumeError(pass::forward_host_calls(*CloneModule(module), unit->options, table));
    return PreservedAnalyses::all();
  }
  static bool isRequired() { return true; }

  std::shared_ptr<const Unit> unit;
};

}  // namespace

std::string exported_name(const std::string &symbol, const Unit &unit) {
  return symbol + records::kLocalInfix.str() + unit.id;
}

void embed_code_in_pipeline(PassBuilder &builder) {
  builder.registerPipelineStartEPCallback(
      [](ModulePassManager &passes, OptimizationLevel /*level*/) { passes.addPass(EmbedPass()); });
}

void record_in_pipeline(PassBuilder &builder, const std::shared_ptr<const Unit> &unit) {
  builder.registerPipelineStartEPCallback(
      [unit](ModulePassManager &passes, OptimizationLevel /*level*/) {
        passes.addPass(RecordPass{{}, unit});
      });
  // The link runs OpenMP's optimisations, once the pass has seen the regions as clang made them.
  if (unit->is_openmp) {
    builder.getPassInstrumentationCallbacks()->registerShouldRunOptionalPassCallback(
        [](StringRef pass, const Any & /*code*/) { return !pass.starts_with("OpenMPOpt"); });
  }
  if (!unit->is_device || !unit->options.prints_remarks) return;
  builder.registerOptimizerLastEPCallback(
      [unit](ModulePassManager &passes, OptimizationLevel /*level*/, ThinOrFullLTOPhase /*phase*/) {
        passes.addPass(RemarkPass{{}, unit});
      });
}

}  // namespace hostrpc::frontend
