#include "compiler/link/program/lower.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/IPO/Internalize.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "common/program/interface.h"
#include "compiler/common/installation.h"
#include "compiler/link/codegen/code_generation.h"
#include "compiler/link/program/mappings.h"
#include "compiler/link/program/steps.h"
#include "compiler/pass/host_rpc.h"
#include "compiler/pass/ir/call_graph.h"
#include "compiler/pass/ir/pointer_flow.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

// The objects suit any device, so the link's own choice comes first.
Expected<std::vector<std::string>> choose_architectures(const link::Options &options,
                                                        ArrayRef<link::Unit> units) {
  std::vector<std::string> archs = options.archs;
  for (const link::Unit &unit : units) {
    if (options.archs.empty()) append_range(archs, unit.program_archs);
  }
  if (archs.empty()) archs = installed_gpu_archs();
  if (archs.empty() && HOSTRPC_WITH_HIP != 0) archs = installed_amd_archs();
  if (archs.empty()) {
    errs() << "hostrpc: note: no GPU found; building for the CPU device (--offload-arch=cpu)\n";
    archs.emplace_back(kCpuArch);
  }
  link::order_architectures(archs);
  if (!all_equal(map_range(archs, [](StringRef arch) { return arch.take_front(3); }))) {
    return createStringError("a program runs on one kind of device, not on " + join(archs, ", ") +
                             "; give the link one --offload-arch");
  }
  if (HOSTRPC_WITH_CUDA == 0 && !is_amd_arch(archs.front()))
    return createStringError("this libhostrpc was built without CUDA, which " + archs[0] +
                             " needs");
  return archs;
}

Expected<std::unique_ptr<Module>> merge_files(std::vector<link::Unit> &units) {
  auto program = std::make_unique<Module>(
      "hostrpc-program", units.front().by_arch.begin()->second.module->getContext());
  Linker linker(*program);
  for (link::Unit &unit : units) {
    if (linker.linkInModule(std::move(unit.by_arch.begin()->second.module)))
      return createStringError("cannot link " + unit.file);
  }
  return program;
}

Error drop_dead_code(Module &program) { return link::run_passes(program, nullptr, "globaldce"); }

// Whether dlsym, or a library that dlopen loads, may ask for any of the program's functions.
bool exports_all(const Module &program, const link::Options &options) {
  return (program.getFunction("dlsym") != nullptr || program.getFunction("dlopen") != nullptr) &&
         any_of(options.linker_arguments, [](StringRef argument) {
           return is_contained({"-export-dynamic", "--export-dynamic", "-E"}, argument);
         });
}

// Optimises as the host's compiler would, which knows what the C library's functions do.
Error check_and_optimise(Module &program, const link::Options &options) {
  pass::Diagnostics diagnostics;
  refuse_link_time_tricks(program, diagnostics);
  adopt_library_variables(program);
  for_each(program, drop_unwinding);
  drop_used_lists(program);
  gather_sections(program);
  keep_exports(program, link::input_files(options.linker_arguments, link::kWithSharedLibraries),
               exports_all(program, options), diagnostics);
  if (Error error = define_start(program)) return error;
  if (Error error = drop_dead_code(program)) return error;
  refuse_what_no_device_does(program, diagnostics);
  if (Error error = diagnostics.take()) return error;
  note_places(program);
  if (Mappings::of(program).shared) watch_volatile_accesses(program);
  drop_host_specifics(program);
  divert_mismatched_struct_calls(program);
  match_calls_to_definitions(program);
  if (link::recorded_settings(program).level == 0) return Error::success();
  return link::run_passes(program, nullptr, "default<O2>");
}

Error make_kernel(Module &program, const link::Options &options, HostSide &host) {
  const Mappings mappings = Mappings::of(program);
  lower_arithmetic(program);
  if (Error error = link_library(program, options.lib_dir + "/hostrpc")) return error;
  if (Error error = drop_dead_code(program)) return error;
  expand_for_any_device(program);
  divert_mismatched_struct_calls(program);
  const Entries entries = lower_function_pointers(program);
  define_exports(program, host);
  match_calls_to_definitions(program);
  lower_variadics(program);
  define_callbacks(program, entries, host);
  lower_host_variables(program);
  keep_string_functions_on_device(program);
  if (mappings.shared_and_writable) watch_stores(program);
  pass::Diagnostics diagnostics;
  route_host_calls(program, options.for_pass, !entries.empty(), mappings.of_files, host,
                   diagnostics);
  lower_struct_arguments(program);
  claim_only_proven_alignment(program);
  keep_long_lived_values_in_frames(program);
  move_frames_to_stack(program);
  flatten_recursion(program);
  define_kernel(program);
  internalizeModule(program, [](const GlobalValue &value) {
    return value.getName() == kKernel || value.getName() == kLayout;
  });
  if (Error error = drop_dead_code(program)) return error;
  move_variables(program, host, diagnostics);
  if (Error error = drop_dead_code(program)) return error;
  return diagnostics.take();
}

Error forward_calls(Module &program, pass::Options &options, pass::CallTable &table) {
  // A call's errors and signals must come when they would natively.
  options.always_waits = true;
  // The kernels' adapters would allocate in the vendor's heap, not the program's.
  options.parts_folder.clear();
  if (Error error = pass::forward_host_calls(program, options, table)) return error;
  for (CallBase *call : pass::direct_calls(*program.getFunction(pass::kProgramMemory))) {
    IRBuilder<> builder(call);
    replace_instruction(*call, load_layout(builder, offsetof(Layout, memory)));
  }
  program.getFunction(pass::kProgramMemory)->eraseFromParent();
  // The lines were for the pass's tables, and generated code has none.
  StripDebugInfo(program);
  return Error::success();
}

}  // namespace

Expected<std::vector<std::string>> architectures_to_link(const link::Options &options,
                                                         ArrayRef<link::Unit> units) {
  if (is_contained(options.linker_arguments, "-shared")) {
    return createStringError(
        "code compiled with --main-on-device cannot go in a shared library; use an archive");
  }
  // The launcher takes the place of malloc, which libc.a does not allow.
  if (is_contained(options.linker_arguments, "-static") &&
      !is_contained(options.linker_arguments, "-dynamic-linker"))
    return createStringError("a program with --main-on-device cannot be linked with -static");
  if (units.empty()) return createStringError(kNoMain);
  for (const link::Unit &unit : units) {
    if (unit.is_whole_program) continue;
    return createStringError(unit.file +
                             " has kernels, which a program with --main-on-device cannot launch");
  }
  return choose_architectures(options, units);
}

Expected<link::Forwarded> forward_program(link::Options &options, ArrayRef<std::string> archs,
                                          std::vector<link::Unit> &units, pass::CallTable &table) {
  auto merged = merge_files(units);
  if (!merged) return merged.takeError();
  Module &program = **merged;
  HostSide host(program);
  if (Error error = check_and_optimise(program, options)) return error;
  if (Error error = make_kernel(program, options, host)) return error;
  retarget(program, archs.front());
  if (Error error = forward_calls(program, options.for_pass, table)) return error;
  // AMD's GPUs have wide instructions that take any address.
  if (!is_amd_arch(archs.front())) guard_likely_aligned_accesses(program);

  link::Forwarded made{{}, host.finish(is_amd_arch(archs.front()))};
  for (const std::string &arch : archs) {
    // The oldest PTX that has all that the device runtime uses.
    const char *features = arch == "sm_70" || arch == "sm_72" ? "+ptx63" : "";
    made.programs.push_back({arch, features, arch, CloneModule(program)});
  }
  return made;
}

}  // namespace hostrpc::program
