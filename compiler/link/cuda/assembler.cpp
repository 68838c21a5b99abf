// From a device program to PTX and machine code.
#include <llvm/IR/IRBuilder.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <set>

#include "compiler/common/records.h"
#include "compiler/link/codegen/call_path.h"
#include "compiler/link/codegen/code_generation.h"
#include "compiler/link/cuda/platform.h"
#include "compiler/link/image/managed_variables.h"
#include "compiler/link/inputs/tools.h"
#include "compiler/pass/ir/names.h"

namespace hostrpc::link {

using namespace llvm;

namespace {

using Registers = StringMap<unsigned>;  // By kernel.

bool is_calling_kernel(const Function &function) {
  return function.hasKernelCallingConv() && reaches_call_path(function);
}

void make_empty(Function &function) {
  function.dropAllReferences();
  IRBuilder<> builder(BasicBlock::Create(function.getContext(), "", &function));
  Type *result = function.getReturnType();
  // A result that ptxas cannot know keeps the code that depends on it.
  Value *unknown = function.getParent()->getNamedGlobal(pass::kBindingVariable);
  builder.CreateRet(result->isVoidTy() ? nullptr : builder.CreateLoad(result, unknown, true));
}

// ptxas warns of a second level, and refuses one beside -g.
bool decides_level(StringRef ptxas_argument) {
  const StringRef name = ptxas_argument.ltrim('-');
  return ptxas_argument.starts_with("-") &&
         (name.starts_with("O") || name.starts_with("opt-level") || name == "g" ||
          name == "device-debug");
}

void apply_recorded_settings(const Module &program, TargetMachine &machine) {
  BackEndSettings settings = recorded_settings(program);
  // One level holds for the whole module, and the call path is to be optimised.
  if (settings.level == 0 && any_of(program, is_call_path_entry))
    settings.level = BackEndSettings::kHighestLevel;
  machine.setOptLevel(static_cast<CodeGenOptLevel>(settings.level));
  if (settings.fuses_freely) machine.Options.AllowFPOpFusion = FPOpFusion::Fast;
}

// One run of ptxas serves all files, so it gets the options of each, and the link's own.
std::vector<std::string> ptxas_arguments(const Options &options, const Module &program) {
  std::set<std::vector<std::string>> lists{options.ptxas_arguments};
  if (const NamedMDNode *recorded = program.getNamedMetadata(records::kPtxasOptions)) {
    for (const MDNode *unit : recorded->operands()) {
      std::vector<std::string> list;
      for (const Metadata *option : unit->operands())
        list.push_back(cast<MDString>(option)->getString().str());
      lists.insert(list);
    }
  }
  constexpr StringLiteral kLimit = "--maxrregcount=";
  std::vector<std::string> arguments;
  std::string limit;  // The lowest, as a launch may count on it.
  for (const std::vector<std::string> &list : lists) {
    for (const StringRef argument : list) {
      if (!argument.starts_with(kLimit)) {
        arguments.push_back(argument.str());
      } else if (limit.empty() || argument.compare_numeric(limit) < 0) {
        limit = argument;
      }
    }
  }
  if (!limit.empty()) arguments.push_back(limit);
  return arguments;
}

class Assembler {
 public:
  Assembler(const Options &options, const DeviceProgram &program, TargetMachine &machine)
      : options_(options),
        program_(program),
        machine_(machine),
        arguments_(ptxas_arguments(options, *program.module)) {}

  Error run(const std::string &stem) {
    if (program_.module->getNamedMetadata(records::kWholeProgram) != nullptr)
      return run_by_function(stem);
    const SmallVector<Function *> kernels(
        make_pointer_range(make_filter_range(*program_.module, is_calling_kernel)));
    if (!kernels.empty()) {
      Expected<Registers> own = count_own_registers();
      if (!own) return own.takeError();
      for (Function *kernel : kernels)
        limit_registers(*kernel, own->lookup(kernel->getName()), arguments_);
    }
    return run_ptxas(*program_.module, stem, arguments_, {}, options_.gpus_of(program_.arch));
  }

 private:
  // Given a kernel and all that it calls, ptxas takes a time that grows much faster than their
  // size.
  Error run_by_function(const std::string &stem) const {
    std::vector<std::string> arguments = arguments_;
    arguments.emplace_back("--compile-only");
    // The greediest function, which may well be in a serial part, decides how many threads fit.
    const bool has_teams = any_of(*program_.module, [](const Function &function) {
      return function.getFnAttributeAsParsedInteger("nvvm.maxntid") > 1;
    });
    if (has_teams && none_of(arguments, [](StringRef given) { return given.contains("maxrreg"); }))
      arguments.emplace_back("--maxrregcount=64");
    if (Error error = run_ptxas(*program_.module, stem, arguments)) return error;
    const std::string object = stem + "-relocatable.cubin";
    if (Error error = errorCodeToError(sys::fs::rename(stem + ".cubin", object))) return error;
    return run_tool(options_, options_.toolkit + "/bin/nvlink",
                    {"--arch", program_.arch, "-o", stem + ".cubin", object});
  }

  // Leaves out the call path, which is what takes ptxas longest, and the kernels that have no use
  // for it.
  Expected<Registers> count_own_registers() const {
    std::unique_ptr<Module> module = CloneModule(*program_.module);
    for (Function &function : *module) {
      if (is_call_path_entry(function)) {
        make_empty(function);
        // Now an ordinary function. With values parked around it, ptxas would be more generous.
        function.setName("empty");
      } else if (function.hasKernelCallingConv() && !function.isDeclaration() &&
                 !reaches_call_path(*program_.module->getFunction(function.getName()))) {
        make_empty(function);
      }
    }
    if (Error error = run_passes(*module, nullptr, "globaldce")) return error;
    return count_registers(std::move(module), options_.work_file("registers"));
  }

  Expected<Registers> count_registers(std::unique_ptr<Module> module,
                                      const std::string &stem) const {
    std::vector<std::string> arguments = arguments_;
    arguments.emplace_back("-v");
    Error error = run_ptxas(*module, stem, arguments, stem + ".log");
    const std::string log = read_log(stem + ".log");
    if (error) {
      errs() << log;
      return error;
    }
    Registers registers;
    StringRef kernel;
    for (const StringRef line : split(log, '\n')) {
      if (line.contains("Compiling entry function"))
        kernel = line.split('\'').second.split('\'').first;
      StringRef used = line.split(": Used ").second;
      if (unsigned count = 0; !used.consumeInteger(10, count)) registers[kernel] = count;
    }
    return registers;
  }

  Error run_ptxas(Module &module, const std::string &stem, std::vector<std::string> arguments,
                  StringRef log = {},
                  const std::optional<std::vector<std::string>> &gpus = std::nullopt) const {
    Expected<std::string> ptx = generate_code(module, machine_, CodeGenFileType::AssemblyFile);
    if (!ptx) return ptx.takeError();
    if (Error error = write_file(stem + ".ptx", *ptx)) return error;
    // ptxas cannot both optimise and keep full debug information.
    if (StringRef(*ptx).contains(".target " + program_.arch + ", debug")) {
      append_values(arguments, "-g", "--dont-merge-basicblocks", "--return-at-end");
    } else if (StringRef(*ptx).contains("\t.loc\t")) {
      arguments.emplace_back("-lineinfo");
    }
    if (none_of(arguments, decides_level))
      arguments.push_back("-O" + std::to_string(static_cast<int>(machine_.getOptLevel())));
    for (const std::string &gpu : gpus.value_or(std::vector{program_.arch})) {
      std::vector<std::string> whole = arguments;
      append_values(whole, "-m64", "--gpu-name", gpu, "-o", cubin_of(program_, stem, gpu),
                    stem + ".ptx");
      if (Error error = run_tool(options_, options_.toolkit + "/bin/ptxas", whole, log))
        return error;
    }
    return Error::success();
  }

  const Options &options_;
  const DeviceProgram &program_;
  TargetMachine &machine_;
  std::vector<std::string> arguments_;
};

}  // namespace

Error assemble(const Options &options, const DeviceProgram &program, const std::string &stem) {
  auto machine = optimise(*program.module, program.arch, program.features);
  if (!machine) return machine.takeError();
  apply_recorded_settings(*program.module, **machine);
  define_call_path_values(*program.module);
  address_managed_by_name(*program.module);
  return Assembler(options, program, **machine).run(stem);
}

}  // namespace hostrpc::link
