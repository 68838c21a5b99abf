// Sends the program's calls of the C library to the part of it that runs on the device.
#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/IPO/Internalize.h>

#include "compiler/common/records.h"
#include "compiler/link/program/threads.h"
#include "compiler/pass/ir/bitcode.h"
#include "compiler/pass/ir/call_graph.h"
#include "compiler/pass/plan/callee.h"
#include "compiler/summary/host_symbols.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

// What later steps use, so it must outlive the removal of dead code.
bool is_for_later_steps(const GlobalValue &value) {
  constexpr StringLiteral kNames[] = {
      "run_program",     "run_threads",      "run_region",      "thread_index",
      "serve_callbacks", "settle",           "overflow_stack",  "is_in_program",
      "streams_changed", "before_file_call", "after_file_call", "after_store",
      "take_signals",    "reach_refused",    "end_jump",        "lose_jump"};
  StringRef name = value.getName();
  return name.starts_with(kTeamPrefix) || name.starts_with(kInTeamPrefix) ||
         (name.consume_front("__hostrpc_") && is_contained(kNames, name));
}

void redirect_to_library(Module &program, const Module &library) {
  for (GlobalValue *declared : pass::global_values_of(program)) {
    if (!declared->isDeclaration()) continue;
    const StringRef symbol = GlobalValue::dropLLVMManglingEscape(declared->getName());
    const std::string name = kLibraryPrefix.str().append(contracts::library_name(symbol));
    if (library.getNamedValue(name) == nullptr) continue;
    if (GlobalValue *alias = program.getNamedValue(name)) {
      declared->replaceAllUsesWith(alias);
      declared->eraseFromParent();
    } else {
      declared->setName(name);
      declared->setLinkage(GlobalValue::ExternalLinkage);
    }
  }
}

// Natively a weak reference is null unless something that is linked anyway defines it.
void settle_weak_references(Module &program) {
  for (GlobalValue &declared : program.global_values()) {
    if (declared.hasExternalWeakLinkage() && is_in_c_library(declared.getName()))
      declared.setLinkage(GlobalValue::ExternalLinkage);
  }
}

// The pass would look each pointer up in a table, and give each call a way to the host of its own.
Function *define_string_function(CallInst &model, const pass::Callee &callee) {
  Module &program = *model.getModule();
  const std::string name = pass::callee_symbol(model).str();
  Function *function = Function::Create(model.getFunctionType(), GlobalValue::InternalLinkage,
                                        name + ".device", program);
  IRBuilder<> builder(BasicBlock::Create(program.getContext(), "", function));
  const SmallVector<Value *> arguments(make_pointer_range(function->args()));
  Value *are_programs = builder.getTrue();
  for (const auto [argument, use] : zip(arguments, callee.use.parameters)) {
    if (!argument->getType()->isPointerTy()) continue;
    are_programs = builder.CreateAnd(
        are_programs,
        builder.CreateCall(&runtime_function(program, "__hostrpc_is_in_program"), {argument}));
  }
  CallInst *anywhere =
      builder.CreateCall(model.getFunctionType(), model.getCalledOperand(), arguments);
  anywhere->setAttributes(
      AttributeList::get(program.getContext(), model.getAttributes().getFnAttrs(), {}, {}));
  builder.CreateRet(anywhere->getType()->isVoidTy() ? nullptr : anywhere);
  pass::replace_if(*anywhere, are_programs, [&](IRBuilder<> &branch) {
    return pass::call_runtime(branch, "__hostrpc_libc_" + name, model.getType(), arguments);
  });
  return function;
}

}  // namespace

bool is_in_c_library(StringRef symbol) {
  // The listed helpers are in libgcc.
  return is_contained({"__muldc3", "__mulsc3", "__divdc3", "__divsc3"}, symbol) ||
         summary::is_in_c_library(GlobalValue::dropLLVMManglingEscape(symbol));
}

Function &runtime_function(Module &program, StringRef name) { return *program.getFunction(name); }

Expected<std::unique_ptr<Module>> read_part(const Module &program, const std::string &folder,
                                            StringRef name) {
  auto part =
      pass::read_bitcode(folder + "/device-" + name.str() + "-x86_64.bc", program.getContext());
  if (!part) return part;
  (*part)->setTargetTriple(program.getTargetTriple());
  pass::adapt_to_any_processor(**part);
  drop_host_specifics(**part);
  return part;
}

Error link_library(Module &program, const std::string &folder) {
  std::unique_ptr<Module> library;
  if (Error error = read_part(program, folder, "program").moveInto(library)) return error;
  lower_arithmetic(*library);
  redirect_to_library(program, *library);
  settle_weak_references(program);
  if (Linker::linkModules(program, std::move(library)))
    return createStringError("cannot link the device's C library");
  internalizeModule(program, is_for_later_steps);
  return Error::success();
}

void keep_string_functions_on_device(Module &program) {
  const contracts::ContractSet no_side_files;
  pass::Callees callees(no_side_files);
  DenseMap<Value *, Function *> functions;
  for (CallInst *call : pass::calls_of_declarations(program)) {
    const pass::Callee &callee = callees.of(*call);
    const bool may_go_to_host = any_of(
        callee.use.parameters, [](const auto &use) { return use && use->extent != Extent::kNone; });
    if (!callee.runs_on_device || !may_go_to_host) continue;
    Function *&function = functions[call->getCalledOperand()];
    if (function == nullptr) function = define_string_function(*call, callee);
    if (function->getFunctionType() == call->getFunctionType()) call->setCalledFunction(function);
  }
}

}  // namespace hostrpc::program
