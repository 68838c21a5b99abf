
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Transforms/IPO/ExpandVariadics.h>

#include "compiler/link/codegen/code_generation.h"
#include "compiler/link/cpu/steps.h"

namespace hostrpc::cpu {

using namespace llvm;

namespace {

// The front end has already turned va_arg into NVPTX's walk over a buffer, so callers must match.
void expand_variadics(Module &program) {
  ModuleAnalysisManager analyses;
  ExpandVariadicsPass(ExpandVariadicsMode::Lowering).run(program, analyses);
}

// The program may define its own `sin` or `memcpy`, perhaps by way of the import of that name.
void free_import_names(Module &program) {
  for (Function &function : program) {
    if (!function.isDeclaration() && find_import(function.getName())) {
      function.setName(function.getName() + ".device");
    }
  }
}

// The runtime finds everything through the image's table, so nothing needs a symbol.
void internalise(Module &program) {
  for (GlobalValue &global : program.global_values()) {
    if (global.isDeclaration() || global.getName().starts_with("llvm.")) continue;
    global.setLinkage(GlobalValue::InternalLinkage);
    if (auto *object = dyn_cast<GlobalObject>(&global)) object->setComdat(nullptr);
  }
}

void set_host_attributes(Module &program) {
  for (Function &function : program) {
    if (function.isIntrinsic()) continue;
    for (const char *name : {"target-cpu", "target-features", "denormal-fp-math-f32"}) {
      function.removeFnAttr(name);
    }
    if (function.isDeclaration()) {
      function.setDSOLocal(false);
      function.addFnAttr(Attribute::NonLazyBind);
      function.setVisibility(GlobalValue::DefaultVisibility);
      continue;
    }
    // Optimisation must not introduce calls of a C library.
    function.addFnAttr("no-builtins");
    // Lanes are converged when they have the same chain of return addresses.
    function.addFnAttr("frame-pointer", "all");
    function.addFnAttr("disable-tail-calls", "true");
    // A large frame must not step over the guard below its stack.
    function.addFnAttr("probe-stack", "inline-asm");
  }
}

// Without a trap, a lane would run on into whatever code comes next.
void trap_where_unreachable(Module &program) {
  for (Function &function : program) {
    for (BasicBlock &block : function) {
      if (!isa<UnreachableInst>(block.getTerminator())) continue;
      LaneBuilder(block.getTerminator()).CreateIntrinsic(Intrinsic::trap, {});
    }
  }
}

Error verify(const Module &program) {
  std::string problems;
  raw_string_ostream stream(problems);
  if (!verifyModule(program, &stream)) return Error::success();
  return createStringError("retargeting for the CPU device made invalid IR: " + problems);
}

}  // namespace

Expected<std::unique_ptr<MemoryBuffer>> build_image(Module &program, const ImageOptions &options) {
  const std::vector<GlobalVariable *> variables = keep_host_visible_variables(program);
  free_import_names(program);
  if (Error error = supply_math_library(program, options.libdevice)) return error;
  expand_variadics(program);
  Expected<std::vector<Kernel>> kernels = add_kernel_entries(program);
  if (!kernels) return kernels.takeError();
  internalise(program);

  auto machine = target_host(program);
  if (!machine) return machine.takeError();
  lower_inline_ptx(program);
  lower_intrinsics(program);
  if (options.counts_bus) add_bus_counting(program);
  if (options.is_hostile) add_hostile_ordering(program);
  if (Error error = lower_shared_memory(program, *kernels)) return error;
  set_host_attributes(program);
  note_origins_of_unsupported_calls(program);
  if (Error error = link::run_passes(program, machine->get(), "default<O2>")) return error;
  if (Error error = check_supported(program)) return error;

  // No debugger knows how an image is loaded, so its debug information would only take space.
  StripDebugInfo(program);
  add_alignment_checks(program);
  trap_where_unreachable(program);
  if (options.is_hostile) add_hostile_accesses(program);
  add_yield_points(program);
  gather_constant_memory(program);
  add_image_table(program, *kernels, variables);
  if (Error error = verify(program)) return error;
  return link_image(program, **machine, options);
}

}  // namespace hostrpc::cpu
