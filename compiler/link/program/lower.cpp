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
#include "compiler/link/program/source_names.h"
#include "compiler/link/program/threads.h"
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

// Leaves only what main can reach.
Error check(Module &program, const link::Options &options) {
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
  return diagnostics.take();
}

class Lowering {
 public:
  Lowering(Module &program, const link::Options &options, bool is_amd, HostSide &host)
      : program_(program),
        options_(options),
        is_amd_(is_amd),
        host_(host),
        names_(program),
        handles_signals_(may_handle_signals(program)),
        threads_{.uses_openmp = uses_openmp(program) ? 1U : 0U} {}

  Expected<ThreadNeeds> run() {
    for (const auto stage : {&Lowering::optimise, &Lowering::add_library, &Lowering::lower_calls,
                             &Lowering::make_kernel}) {
      if (Error error = (this->*stage)()) return error;
      if (Error error = diagnostics_.take()) return error;
    }
    return threads_;
  }

 private:
  std::string parts_folder() const { return options_.lib_dir + "/hostrpc"; }

  // As the host's compiler would, which knows what the C library's functions do.
  Error optimise() {
    note_places(program_);
    if (Mappings::of(program_).shared) watch_volatile_accesses(program_);
    if (handles_signals_) take_signals_at_flags(program_);
    if (threads_.uses_openmp != 0) {
      if (Error error = link_openmp(program_, parts_folder(), diagnostics_)) return error;
      if (Error error = drop_dead_code(program_)) return error;
    }
    drop_host_specifics(program_);
    if (!has_threads(program_)) drop_threading(program_);
    divert_mismatched_struct_calls(program_);
    match_calls_to_definitions(program_);
    if (link::recorded_settings(program_).level == 0) return Error::success();
    return link::run_passes(program_, nullptr, "default<O2>");
  }

  Error add_library() {
    mappings_ = Mappings::of(program_);
    lower_arithmetic(program_);
    if (Error error = link_library(program_, parts_folder())) return error;
    has_threads(program_) ? lower_atomics(program_, is_amd_) : drop_threading(program_);
    if (!handles_signals_) never_take_signals(program_);
    return drop_dead_code(program_);
  }

  Error lower_calls() {
    expand_for_any_device(program_);
    divert_mismatched_struct_calls(program_);
    const Entries entries = lower_function_pointers(program_);
    define_exports(program_, host_);
    match_calls_to_definitions(program_);
    lower_variadics(program_);
    define_callbacks(program_, entries, host_);
    lower_host_variables(program_);
    keep_string_functions_on_device(program_);
    if (has_threads(program_)) switch_calls_in_teams(program_);
    if (mappings_.shared_and_writable) watch_stores(program_);
    route_host_calls(program_, options_.for_pass,
                     {!entries.empty(), mappings_.of_files, handles_signals_}, host_, diagnostics_);
    names_.label_host_calls(program_);
    lower_jumps(program_);
    lower_struct_arguments(program_);
    return Error::success();
  }

  Error make_kernel() {
    claim_only_proven_alignment(program_);
    keep_long_lived_values_in_frames(program_);
    if (has_threads(program_)) measure_regions(program_, is_amd_, threads_);
    move_frames_to_stack(program_);
    flatten_recursion(program_);
    define_kernel(program_);
    if (Error error = keep_only({kKernel, kLayout, kThreadIndex})) return error;
    if (has_threads(program_)) threads_.local_bytes = lower_thread_locals(program_, diagnostics_);
    lower_gpu_primitives(program_, threads_, is_amd_);
    if (Error error = keep_only({kKernel, kLayout})) return error;
    move_variables(program_, host_, diagnostics_);
    return drop_dead_code(program_);
  }

  Error keep_only(ArrayRef<StringRef> roots) {
    internalizeModule(
        program_, [&](const GlobalValue &value) { return is_contained(roots, value.getName()); });
    return drop_dead_code(program_);
  }

  Module &program_;
  const link::Options &options_;
  bool is_amd_;
  HostSide &host_;
  SourceNames names_;
  bool handles_signals_;
  ThreadNeeds threads_;
  Mappings mappings_;
  pass::Diagnostics diagnostics_;
};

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
  if (Error error = check(program, options)) return error;
  const bool is_amd = is_amd_arch(archs.front());
  Expected<ThreadNeeds> threads = Lowering(program, options, is_amd, host).run();
  if (!threads) return threads.takeError();
  const bool has_teams = threads->block_threads != 0;
  retarget(program, archs.front(), has_teams);
  if (Error error = forward_calls(program, options.for_pass, table)) return error;
  // AMD's GPUs have wide instructions that take any address.
  if (!is_amd && has_teams) test_alignment_before_loops(program);
  if (!is_amd) guard_likely_aligned_accesses(program);

  link::Forwarded made{{}, host.finish(is_amd, *threads)};
  for (const std::string &arch : archs) {
    // The oldest PTX that has all that the device runtime uses.
    const char *features = arch == "sm_70" || arch == "sm_72" ? "+ptx63" : "";
    made.programs.push_back({arch, features, arch, CloneModule(program)});
  }
  return made;
}

}  // namespace hostrpc::program
