// OpenMP's own runtime for GPUs, which is bitcode.
#include <llvm/ADT/StringSet.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Assumptions.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Transforms/IPO/Internalize.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "compiler/common/installation.h"
#include "compiler/common/openmp_names.h"
#include "compiler/link/codegen/code_generation.h"
#include "compiler/link/openmp/bitcode_archives.h"
#include "compiler/link/openmp/platform.h"
#include "compiler/pass/ir/call_graph.h"
#include "compiler/pass/ir/diagnostics.h"
#include "compiler/pass/ir/names.h"

namespace hostrpc::link {

using namespace llvm;

namespace {

constexpr StringLiteral kRuntimeArchive = "libompdevice.a";

// Where a variable that other threads may see is kept, as is our list of objects.
constexpr StringLiteral kAllocateShared = "__kmpc_alloc_shared";
constexpr StringLiteral kFreeShared = "__kmpc_free_shared";
constexpr StringLiteral kHeapFunctions[] = {kAllocateShared, kFreeShared, "malloc", "free"};

// OpenMP's optimisations add calls of the functions below. Without those they leave a kernel as it
// is.
constexpr StringLiteral kCalledByOptimiser[] = {"__kmpc_barrier_simple_generic",
                                                "__kmpc_barrier_simple_spmd",
                                                "__kmpc_get_hardware_num_threads_in_block",
                                                "__kmpc_get_hardware_thread_id_in_block",
                                                "__kmpc_get_warp_size",
                                                "__kmpc_kernel_end_parallel",
                                                "__kmpc_kernel_parallel"};

Expected<std::string> find_runtime_folder(const Options &options, const Triple &triple) {
  std::vector<std::string> folders;
  for (const std::string &folder : options.device_library_folders)
    append_values(folders, folder + "/" + triple.str(), folder);
  folders.push_back(llvm_library_folder() + "/" + triple.str());
  for (const std::string &folder : folders) {
    if (sys::fs::exists(folder + "/" + kRuntimeArchive)) return folder;
  }
  return createStringError("OpenMP's runtime for " + triple.str() + " (" + kRuntimeArchive +
                           ") is not in " + join(folders, " or ") +
                           ". Build it with LLVM 22 and name its folder with -Xoffload-linker "
                           "-LDIR, or use --offload-arch=cpu");
}

// On AMD GPUs the runtime allocates from 1 MiB that it never reuses, unless it was built with a C
// library. Its stack for shared variables has no room in a block of more than 32 threads.
void leave_out_heap(Module &runtime) {
  if (!runtime.getTargetTriple().isAMDGCN()) return;
  for (const StringRef name : kHeapFunctions) {
    Function *function = runtime.getFunction(name);
    if (function == nullptr || function->isDeclaration()) continue;
    function->deleteBody();
    function->setComdat(nullptr);
    function->setAttributes({});
  }
}

void define_as_call(Module &program, StringRef name, StringRef callee) {
  Function *function = program.getFunction(name);
  if (function == nullptr || !function->isDeclaration()) return;
  function->removeFnAttr(Attribute::NoSync);
  IRBuilder<> builder(BasicBlock::Create(program.getContext(), "", function));
  Type *result = function->getReturnType();
  Value *argument = function->getArg(0);
  Value *call = builder.CreateCall(program.getOrInsertFunction(callee, result, argument->getType()),
                                   argument);
  builder.CreateRet(result->isVoidTy() ? nullptr : call);
}

StringSet<> defined_names(const Module &program) {
  StringSet<> names;
  for (const GlobalValue &value : program.global_values()) {
    if (!value.isDeclaration() && !openmp::is_runtime_setting(value)) names.insert(value.getName());
  }
  return names;
}

// The optimisations can specialise only what is private, and take long over a whole runtime.
Error drop_unused_runtime(Module &program, const StringSet<> &own_names) {
  internalizeModule(program, [&](const GlobalValue &value) {
    return own_names.contains(value.getName()) || openmp::is_named_by_host(value);
  });
  SmallVector<GlobalValue *> kept;
  for (const StringRef name : kCalledByOptimiser) {
    if (Function *function = program.getFunction(name)) kept.push_back(function);
  }
  appendToCompilerUsed(program, kept);
  if (Error error = run_passes(program, nullptr, "globaldce")) return error;
  removeFromUsedLists(program, [&](Constant *value) { return is_contained(kept, value); });
  for (GlobalValue *function : kept) function->removeDeadConstantUsers();
  return Error::success();
}

Error check_provided(const Module &program) {
  pass::Diagnostics diagnostics;
  for (const Function &function : program) {
    if (!function.isDeclaration() || function.use_empty() ||
        !function.hasFnAttribute(pass::kProvided))
      continue;
    diagnostics.error_at_use(function, "'" + demangle(function.getName()) +
                                           "' has to run on the device, and neither the program "
                                           "nor OpenMP's runtime for " +
                                           program.getTargetTriple().str() + " defines it");
  }
  return diagnostics.take();
}

// An unknown function keeps its kernel generic, which is wanted. It could also start a parallel
// region, which would cost the kernel a call through a pointer.
void describe_our_runtime(Module &program) {
  for (Function &function : program) {
    if (function.isDeclaration() && (function.getName().starts_with("__kmpc_host_rpc_") ||
                                     function.getName().starts_with("__hostrpc_")))
      addAssumptions(function, {"omp_no_openmp", "omp_no_parallelism"});
  }
}

// The optimisations give OpenMP's functions the attributes of their specification. The IR would be
// invalid if those contradicted what was inferred from this runtime's code.
void forget_inferred_accesses(Module &program) {
  for (Function &function : program) {
    if (!openmp::has_runtime_name(function.getName())) continue;
    for (Argument &parameter : function.args()) {
      for (const auto kind : {Attribute::ReadNone, Attribute::ReadOnly, Attribute::WriteOnly})
        parameter.removeAttr(kind);
    }
  }
}

// The runtime asks for its fork function to be inlined, but the inliner may first put a nested
// region into the function, which makes it recursive. Every kernel would then call its regions
// through pointers, and hold the code and the registers of all the others'.
void inline_forks(Module &program) {
  Function *fork = program.getFunction(openmp::kGpuFork);
  if (fork == nullptr || !fork->hasFnAttribute(Attribute::AlwaysInline)) return;
  for (CallBase *call : pass::direct_calls(*fork)) {
    InlineFunctionInfo inlined;
    std::ignore = InlineFunction(*call, inlined);
  }
}

void drop_module_flag(Module &program, StringRef key) {
  NamedMDNode &flags = *program.getModuleFlagsMetadata();
  const auto others = to_vector(make_filter_range(flags.operands(), [&](const MDNode *flag) {
    return cast<MDString>(flag->getOperand(1))->getString() != key;
  }));
  flags.clearOperands();
  for (MDNode *flag : others) flags.addOperand(flag);
}

}  // namespace

Error link_gpu_runtime(const Options &options, DeviceProgram &program) {
  Module &module = *program.module;
  if (Error error = pass::link_device_part(module, options.for_pass.parts_folder, "openmp"))
    return error;
  Expected<std::string> folder = find_runtime_folder(options, module.getTargetTriple());
  if (!folder) return folder.takeError();
  const StringSet<> own_names = defined_names(module);
  BitcodeArchives runtime(module);
  if (Error error = runtime.add(*folder + "/" + kRuntimeArchive.str())) return error;
  if (Error error = runtime.link_needed(leave_out_heap)) return error;
  if (Error error = drop_unused_runtime(module, own_names)) return error;

  describe_our_runtime(module);
  if (recorded_settings(module).level != 0) {
    forget_inferred_accesses(module);
    auto machine = create_machine(module, StringRef(program.arch).split(':').first, "");
    if (!machine) return machine.takeError();
    if (Error error = run_passes(module, machine->get(), "openmp-opt-postlink")) return error;
  }
  inline_forks(module);
  // Later pipelines would run them again.
  drop_module_flag(module, "openmp-device");
  return Error::success();
}

Error link_gpu_libraries(const Options &options, DeviceProgram &program) {
  Module &module = *program.module;
  const bool is_amd = module.getTargetTriple().isAMDGCN();
  if (is_amd) {
    define_as_call(module, kAllocateShared, "malloc");
    define_as_call(module, kFreeShared, "free");
  }
  Expected<std::string> folder = find_runtime_folder(options, module.getTargetTriple());
  if (!folder) return folder.takeError();
  // A runtime that was built with LLVM's C library for GPUs has that beside it.
  BitcodeArchives libraries(module);
  for (const char *name : {"/libm.a", "/libc.a"}) {
    if (!sys::fs::exists(*folder + name)) continue;
    if (Error error = libraries.add(*folder + name)) return error;
  }
  if (Error error = libraries.link_needed()) return error;
  if (is_amd) {
    if (Error error = pass::link_device_part(module, options.for_pass.parts_folder, "heap"))
      return error;
  }
  return check_provided(module);
}

}  // namespace hostrpc::link
