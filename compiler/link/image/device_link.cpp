#include "compiler/link/image/device_link.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/IPO/Internalize.h>

#include "compiler/common/installation.h"
#include "compiler/link/codegen/call_path.h"
#include "compiler/link/codegen/code_generation.h"
#include "compiler/pass/emit/emit.h"
#include "compiler/pass/host_rpc.h"
#include "compiler/pass/ir/target.h"

namespace hostrpc::link {

using namespace llvm;

namespace {

// Defines what clang refers to and nothing on the device defines.
void define_placeholders(Module &module) {
  // Only the built-in variables' addresses are used, as `this` when converting to dim3.
  for (const StringRef name : {"threadIdx", "blockIdx", "blockDim", "gridDim"}) {
    GlobalVariable *variable = module.getNamedGlobal(name);
    if (variable == nullptr || !variable->isDeclaration()) continue;
    variable->setInitializer(Constant::getNullValue(variable->getValueType()));
    variable->setLinkage(GlobalValue::InternalLinkage);
  }
  for (const StringRef name : {"__cxa_pure_virtual", "__cxa_deleted_virtual"}) {
    Function *function = module.getFunction(name);
    if (function == nullptr || !function->isDeclaration()) continue;
    IRBuilder<> builder(BasicBlock::Create(module.getContext(), "", function));
    builder.CreateIntrinsic(Intrinsic::trap, {});
    builder.CreateUnreachable();
  }
}

Expected<DeviceProgram> merge_units(const Platform &platform, const std::string &arch,
                                    std::vector<Unit> &units) {
  DeviceProgram program{arch, "", platform.file_prefix().str() + arch, nullptr};
  for (Unit &unit : units) {
    Unit::Code &code = unit.by_arch[arch];
    if (StringRef(code.features).compare_numeric(program.features) > 0)
      program.features = code.features;
    if (!program.module) {
      program.module = std::move(code.module);
    } else if (Linker::linkModules(*program.module, std::move(code.module))) {
      return createStringError("cannot link the device code of " + unit.file);
    }
  }
  define_placeholders(*program.module);
  pass::target_of(*program.module).prepare(*program.module);
  // A device function that no kernel reaches must not make the host link look for its callees.
  internalizeModule(*program.module, std::bind_front(&Platform::is_entry, &platform));
  if (Error error = run_passes(*program.module, nullptr, "globaldce")) return error;
  return program;
}

Error add_runtime(const Options &options, const Platform &platform, DeviceProgram &program,
                  const pass::CallTable &table) {
  Module &module = *program.module;
  if (Error error = platform.link_vendors_runtime(program)) return error;
  mark_team_wrappers(module);
  if (Error error = pass::link_device_runtime(module, table, options.lib_dir + "/hostrpc"))
    return error;
  if (verifyModule(module, &errs())) return createStringError("the device link made invalid IR");
  return Error::success();
}

}  // namespace

bool Platform::is_entry(const GlobalValue &value) const {
  if (const auto *function = dyn_cast<Function>(&value)) return function->hasKernelCallingConv();
  const auto *variable = dyn_cast<GlobalVariable>(&value);
  return variable != nullptr && variable->getAddressSpace() != 0 &&
         (variable->isExternallyInitialized() || variable->isConstant() ||
          variable->hasExternalLinkage());
}

void order_architectures(std::vector<std::string> &archs) {
  sort(archs, [](StringRef left, StringRef right) { return left.compare_numeric(right) < 0; });
  archs.erase(unique(archs), archs.end());
}

Expected<std::vector<std::string>> architectures_to_link(const Options &options,
                                                         ArrayRef<Unit> units) {
  std::vector<std::string> archs = options.archs;
  if (archs.empty()) {
    for (const Unit &unit : units) append_range(archs, make_first_range(unit.by_arch));
  }
  order_architectures(archs);
  if (!units.front().is_openmp && !all_equal(map_range(archs, is_amd_arch)))
    return createStringError(
        "one link cannot hold both CUDA and HIP kernels; put one kind in a shared library");
  for (const Unit &unit : units) {
    for (const std::string &arch : archs) {
      if (unit.by_arch.contains(arch)) continue;
      return createStringError(unit.file + " has device code for " +
                               join(make_first_range(unit.by_arch), ", ") + " but not for " + arch +
                               "; give every file the same " +
                               (options.is_self_contained ? "architectures" : "--offload-arch"));
    }
  }
  return archs;
}

Expected<Forwarded> forward_kernels(const Options &options, const Platform &platform,
                                    ArrayRef<std::string> archs, std::vector<Unit> &units,
                                    pass::CallTable &table) {
  Forwarded made;
  for (const std::string &arch : archs) {
    Expected<DeviceProgram> program = merge_units(platform, arch, units);
    if (!program) return program.takeError();
    if (Error error = pass::forward_host_calls(*program->module, options.for_pass, table))
      return error;
    made.programs.push_back(std::move(*program));
  }
  made.host = std::make_unique<Module>("hostrpc-host", made.programs.front().module->getContext());
  return made;
}

Expected<std::unique_ptr<MemoryBuffer>> build_device_image(const Options &options,
                                                           const Platform &platform,
                                                           MutableArrayRef<DeviceProgram> programs,
                                                           pass::CallTable &table) {
  for (const DeviceProgram &program : programs) {
    if (Error error = pass::match_other_architectures(*program.module, table)) return error;
    if (!options.keeps_files) continue;
    if (Error error = write_ir(*program.module, options.work_file(program.stem + ".ll")))
      return error;
  }
  for (DeviceProgram &program : programs) {
    if (Error error = add_runtime(options, platform, program, table)) return error;
  }
  return platform.build_image(programs);
}

}  // namespace hostrpc::link
