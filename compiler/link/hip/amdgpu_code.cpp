// From a device program to an AMD GPU's code object.
#include <llvm/IR/Constants.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/Linker/Linker.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/common/installation.h"
#include "compiler/link/codegen/call_path.h"
#include "compiler/link/codegen/code_generation.h"
#include "compiler/link/hip/platform.h"
#include "compiler/link/inputs/tools.h"
#include "compiler/pass/ir/bitcode.h"
#include "compiler/pass/ir/call_graph.h"

namespace hostrpc::link {

using namespace llvm;

namespace {

constexpr StringLiteral kTargetFeatures = "target-features";

// The files' one choice of -mwavefrontsize64, as a target feature.
Expected<std::string> wave_feature(const DeviceProgram &program) {
  SetVector<StringRef> found;
  for (const Function &function : *program.module) {
    if (function.isDeclaration()) continue;
    for (const StringRef feature :
         split(function.getFnAttribute(kTargetFeatures).getValueAsString(), ',')) {
      if (feature.starts_with("+wavefrontsize")) found.insert(feature);
    }
  }
  if (found.size() <= 1) return found.empty() ? "" : found.front().str();
  return createStringError("the device code for " + program.arch +
                           " has waves of both 32 and 64 lanes; give -mwavefrontsize64 to every "
                           "file or to none");
}

// "gfx90a:xnack-" asks for "-xnack".
std::string machine_features(StringRef target_id, const std::string &wave) {
  SmallVector<std::string> features;
  for (const StringRef part : drop_begin(split(target_id, ':')))
    features.push_back(part.back() + part.drop_back().str());
  if (!wave.empty()) features.push_back(wave);
  return join(features, ",");
}

constexpr StringLiteral kDeviceMacro = "#define DEVICE extern \"C\" __attribute__((device))\n";

constexpr StringLiteral kHeapSource = R"(
DEVICE unsigned long long __ockl_dm_alloc(unsigned long long size);
DEVICE void __ockl_dm_dealloc(unsigned long long address);
DEVICE void *malloc(unsigned long size) { return (void *)__ockl_dm_alloc(size); }
DEVICE void free(void *block) { __ockl_dm_dealloc((unsigned long long)block); }
)";

// A whole program's math, which unlike a HIP file's has not been linked yet. The copy that clang
// links is private to this source, so the program calls it under another name.
std::string source_for_math(Function &function) {
  const auto spelling = [](const Type *type) -> std::string {
    return type->isDoubleTy() ? "double" : type->isFloatTy() ? "float" : "int";
  };
  SmallVector<std::string> parameters;
  SmallVector<std::string> arguments;
  for (const Argument &parameter : function.args()) {
    arguments.push_back("x" + utostr(parameter.getArgNo()));
    parameters.push_back(spelling(parameter.getType()) + " " + arguments.back());
  }
  const std::string name = function.getName().str();
  function.setName("call" + name);
  return formatv("DEVICE {0} {1}({2});\nDEVICE {0} call{1}({2}) {{ return {1}({3}); }\n",
                 spelling(function.getReturnType()), name, join(parameters, ", "),
                 join(arguments, ", "));
}

// HIP's heap and the math are in ROCm's device libraries. Only clang knows which of those a target
// takes.
Error link_device_libraries(const Options &options, DeviceProgram &program, StringRef wave,
                            const std::string &stem) {
  Module &module = *program.module;
  std::string code;
  SmallVector<std::string> added;
  for (Function &function : module) {
    if (!function.isDeclaration() || function.use_empty()) continue;
    if (function.getName().starts_with("__ocml_")) {
      code += source_for_math(function);
    } else if (!is_contained({"malloc", "free"}, function.getName())) {
      continue;
    } else if (!StringRef(code).contains(kHeapSource)) {
      code += kHeapSource;
    }
    added.push_back(function.getName().str());
  }
  if (added.empty()) return Error::success();
  const std::string source = stem + "-libraries.hip";
  const std::string bitcode = stem + "-libraries.bc";
  if (Error error = write_file(source, kDeviceMacro.str() + code)) return error;
  std::vector<std::string> arguments = options.rocm_options;
  append_values(arguments, "--offload-arch=" + program.arch, "--offload-device-only", "-nogpuinc",
                "--no-gpu-bundle-output", "-fgpu-rdc", "-O1", "-Xclang=-disable-llvm-passes",
                "-emit-llvm", "-c", source, "-o", bitcode);
  if (wave.ends_with("64")) arguments.emplace_back("-mwavefrontsize64");
  if (const auto *version = mdconst::extract_or_null<ConstantInt>(
          module.getModuleFlag("amdhsa_code_object_version"))) {
    arguments.push_back("-mcode-object-version=" + utostr(version->getZExtValue() / 100));
  }
  if (Error error = run_tool(options, llvm_tool("clang++"), arguments)) return error;

  std::unique_ptr<Module> library;
  if (Error error = pass::read_bitcode(bitcode, module.getContext()).moveInto(library))
    return error;
  library->getModuleFlagsMetadata()->eraseFromParent();
  if (Linker::linkModules(module, std::move(library), Linker::LinkOnlyNeeded))
    return createStringError("cannot link ROCm's device libraries");
  for (const std::string &name : added) {
    Function &function = *module.getFunction(name);
    function.setVisibility(GlobalValue::HiddenVisibility);
    function.addFnAttr(Attribute::NoInline);  // malloc is thousands of instructions.
  }
  return Error::success();
}

// What was inferred of a function's inputs no longer holds once it makes host calls.
void forget_inferred_inputs(Function &function) {
  for (const Attribute attribute : function.getAttributes().getFnAttrs()) {
    if (attribute.isStringAttribute() && attribute.getKindAsString().starts_with("amdgpu-no-"))
      function.removeFnAttr(attribute.getKindAsString());
  }
}

// HIP launches a kernel that asks for its hostcall buffer only where PCIe has atomics. Without
// optimisation every kernel would ask, though only code that rings a doorbell can be using it.
void decline_hostcall_buffer(Function &kernel) {
  if (none_of(pass::reachable_from(kernel), [](const Function *function) {
        return function->getIntrinsicID() == Intrinsic::amdgcn_s_sendmsg;
      })) {
    kernel.addFnAttr("amdgpu-no-hostcall-ptr");
  }
}

// A kernel has the registers of its largest callee, and a callee takes as many as it likes.
void limit_call_path_registers(Module &module, const TargetMachine &machine) {
  // 64 cost gfx90a no occupancy, and the back end adds a few for spilled scalar registers.
  constexpr unsigned kMostRegisters = 56;
  // Where vector and matrix registers share a file, the attribute counts each register twice.
  const bool is_shared_file = machine.getMCSubtargetInfo()->checkFeatures("+gfx90a-insts");
  for (const Function &entry : make_filter_range(module, is_call_path_entry)) {
    for (const Function *reached : reachable_from(entry)) {
      if (reached->isDeclaration()) continue;
      Function &function = *module.getFunction(reached->getName());
      function.addFnAttr("amdgpu-num-vgpr", utostr(kMostRegisters / (is_shared_file ? 2 : 1)));
      function.addFnAttr("amdgpu-agpr-alloc", "0");
    }
  }
}

}  // namespace

Error build_code_object(const Options &options, DeviceProgram &program, const std::string &stem) {
  Module &module = *program.module;
  Expected<std::string> wave = wave_feature(program);
  if (!wave) return wave.takeError();
  if (Error error = link_device_libraries(options, program, *wave, stem)) return error;
  for_each(module, forget_inferred_inputs);

  auto machine = create_machine(module, StringRef(program.arch).split(':').first,
                                machine_features(program.arch, *wave));
  if (!machine) return machine.takeError();
  // Unlike NVPTX's, this target leaves part of the work on every function to the link.
  if (Error error = run_passes(module, machine->get(), "default<O3>")) return error;
  for_each(make_filter_range(module, pass::is_kernel), decline_hostcall_buffer);
  limit_call_path_registers(module, **machine);
  if (recorded_settings(module).fuses_freely)
    (*machine)->Options.AllowFPOpFusion = FPOpFusion::Fast;

  if (options.keeps_files) {
    if (Error error = write_ir(module, stem + "-linked.ll")) return error;
    if (Error error =
            write_code(*CloneModule(module), **machine, CodeGenFileType::AssemblyFile, stem + ".s"))
      return error;
  }
  if (Error error = write_code(module, **machine, CodeGenFileType::ObjectFile, stem + ".o"))
    return error;
  return run_tool(options, llvm_tool("ld.lld"),
                  {"-shared", "--no-undefined", stem + ".o", "-o", stem + ".hsaco"});
}

}  // namespace hostrpc::link
