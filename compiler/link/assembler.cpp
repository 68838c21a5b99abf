#include "compiler/link/assembler.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/link/code_generation.h"
#include "compiler/link/tools.h"
#include "compiler/pass/call_table.h"

namespace hostrpc::link {

using namespace llvm;

namespace {

// The most with which a block of 1024 threads still launches.
constexpr unsigned kAlwaysLaunchable = 64;

using Registers = StringMap<unsigned>;  // By kernel.

bool is_wrapper(const Function &function) {
  return function.getName().starts_with(pass::kWrapperPrefix);
}

class Assembler {
 public:
  Assembler(const Options &options, const DeviceProgram &program, TargetMachine &machine)
      : options_(options), program_(program), machine_(machine) {}

  Error run(const std::string &stem) {
    if (any_of(*program_.module, is_wrapper) && !user_limits_registers()) {
      Expected<Registers> with_calls = count_registers(CloneModule(*program_.module), stem);
      if (!with_calls) return with_calls.takeError();
      const auto fits = [](const auto &kernel) { return kernel.second <= kAlwaysLaunchable; };
      if (all_of(*with_calls, fits) && !has_more_to_say(stem)) return Error::success();
      if (Error error = limit_registers(*with_calls)) return error;
    }
    return run_ptxas(*program_.module, stem, options_.ptxas_arguments);
  }

 private:
  bool user_limits_registers() const {
    return any_of(options_.ptxas_arguments,
                  [](StringRef option) { return option.contains("maxrregcount"); });
  }

  // Counting has captured the output of ptxas, which the user may want to see.
  bool has_more_to_say(const std::string &stem) const {
    return !options_.ptxas_arguments.empty() ||
           StringRef(read_log(stem + ".log")).contains("warning");
  }

  // ptxas adds a host call's registers to its kernel's, even if the call is never taken. That must
  // not shrink the blocks that the kernel can launch with, so then the call is made to spill.
  Error limit_registers(const Registers &with_calls) {
    Expected<Registers> own =
        count_registers(without_host_calls(), options_.work_file("registers"));
    if (!own) return own.takeError();
    for (Function &kernel : *program_.module) {
      const unsigned limit = std::max(kAlwaysLaunchable, own->lookup(kernel.getName()));
      if (with_calls.lookup(kernel.getName()) > limit && !kernel.hasFnAttribute("nvvm.maxnreg") &&
          !kernel.hasFnAttribute("nvvm.maxntid")) {
        kernel.addFnAttr("nvvm.maxnreg", std::to_string(limit));
      }
    }
    return Error::success();
  }

  std::unique_ptr<Module> without_host_calls() const {
    std::unique_ptr<Module> module = CloneModule(*program_.module);
    for (Function &wrapper : make_filter_range(*module, is_wrapper)) {
      wrapper.dropAllReferences();
      IRBuilder<> builder(BasicBlock::Create(module->getContext(), "", &wrapper));
      Type *result = wrapper.getReturnType();
      // A result that ptxas cannot know keeps the code that depends on it.
      builder.CreateRet(
          result->isVoidTy()
              ? nullptr
              : builder.CreateLoad(result, module->getNamedGlobal(pass::kBindingVariable), true));
    }
    return module;
  }

  Expected<Registers> count_registers(std::unique_ptr<Module> module,
                                      const std::string &stem) const {
    std::vector<std::string> arguments = options_.ptxas_arguments;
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
                  StringRef log = {}) const {
    Expected<std::string> ptx = generate_code(module, machine_, CodeGenFileType::AssemblyFile);
    if (!ptx) return ptx.takeError();
    if (Error error = write_file(stem + ".ptx", *ptx)) return error;
    // ptxas cannot both optimise and keep full debug information.
    if (StringRef(*ptx).contains(".target " + program_.arch + ", debug")) {
      append_values(arguments, "-g", "--dont-merge-basicblocks", "--return-at-end");
    } else if (StringRef(*ptx).contains("\t.loc\t")) {
      arguments.emplace_back("-lineinfo");
    }
    append_values(arguments, "-m64", "--gpu-name", program_.arch, "-o", stem + ".cubin",
                  stem + ".ptx");
    return run_tool(options_, options_.toolkit + "/bin/ptxas", arguments, log);
  }

  const Options &options_;
  const DeviceProgram &program_;
  TargetMachine &machine_;
};

}  // namespace

Error assemble(const Options &options, const DeviceProgram &program, const std::string &stem) {
  auto machine = optimise(*program.module, program.arch, program.features);
  if (!machine) return machine.takeError();
  return Assembler(options, program, **machine).run(stem);
}

}  // namespace hostrpc::link
