#include "compiler/link/cuda/platform.h"

#include <llvm/Frontend/Offloading/OffloadWrapper.h>
#include <llvm/Frontend/Offloading/Utility.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/common/cuda_calls.h"
#include "compiler/common/installation.h"
#include "compiler/common/managed_names.h"
#include "compiler/common/records.h"
#include "compiler/link/codegen/call_path.h"
#include "compiler/link/codegen/code_generation.h"
#include "compiler/link/cpu/image_builder.h"
#include "compiler/link/image/managed_variables.h"
#include "compiler/link/inputs/linker_line.h"
#include "compiler/link/inputs/tools.h"
#include "compiler/pass/ir/bitcode.h"
#include "compiler/pass/ir/building.h"
#include "cpu-device/common/image_format.h"

namespace hostrpc::link {

using namespace llvm;

namespace {

constexpr StringLiteral kFirstEntry = "first_entry";
constexpr StringLiteral kEntriesEnd = "entries_end";

bool is_cuda_runtime(StringRef argument) {
  return argument == "-lcudart" || argument == "-lcudart_static" ||
         names_file(argument, "libcudart.") || names_file(argument, "libcudart-") ||
         names_file(argument, "libcudart_static.");
}

bool is_cuda_driver(StringRef argument) {
  return argument == "-lcuda" || names_file(argument, "libcuda.so");
}

bool includes_ptx(const Options &options, StringRef arch, bool is_newest) {
  bool included = is_newest;
  for (const auto &[name, include] : options.ptx_choices) {
    if (name == arch || name == "all") included = include;
  }
  return included;
}

// Machine code for each architecture, and PTX for newer ones. `programs` are oldest first.
Expected<std::unique_ptr<MemoryBuffer>> build_fat_binary(const Options &options,
                                                         ArrayRef<DeviceProgram> programs) {
  const std::string output = options.work_file("device.fatbin");
  // Machine code is most of a program's size, and by default only the PTX is compressed.
  std::vector<std::string> arguments{"-64", "--compress-all", "--create", output};
  for (const DeviceProgram &program : programs) {
    const std::string stem = options.work_file(program.arch);
    if (Error error = assemble(options, program, stem)) return error;
    const auto add = [&](StringRef kind, StringRef gpu, const std::string &file) {
      arguments.push_back(
          ("--image3=kind=" + kind + ",sm=" + gpu.split('_').second + ",file=" + file).str());
    };
    for (const std::string &gpu : options.gpus_of(program.arch))
      add("elf", gpu, cubin_of(program, stem, gpu));
    if (includes_ptx(options, program.arch, &program == &programs.back()))
      add("ptx", program.arch, stem + ".ptx");
  }
  if (Error error = run_tool(options, options.toolkit + "/bin/fatbinary", arguments)) return error;
  return errorOrToExpected(MemoryBuffer::getFile(output));
}

// Bus counts are to describe what a GPU would run, whose back end also merges adjacent accesses.
Error optimise_as_for_gpu(DeviceProgram &program) {
  auto machine = optimise(*program.module, kCpuArchAsGpu, program.features);
  if (!machine) return machine.takeError();
  return run_passes(*program.module, machine->get(), "function(load-store-vectorizer)");
}

Error park_as_for_gpu(const Options &options, DeviceProgram &program) {
  Module &module = *program.module;
  auto machine = optimise(module, kCpuArchAsGpu, program.features);
  if (!machine) return machine.takeError();
  define_call_path_values(module);
  // Of the back end's passes, these two shape the addresses that are parked.
  if (Error error =
          run_passes(module, machine->get(), "function(infer-address-spaces,loop(loop-reduce))"))
    return error;
  for_each(module, park_live_values);
  if (verifyModule(module, &errs())) return createStringError("parking made invalid IR");
  return write_ir(module, options.work_file("parked.ll"));
}

static_assert(std::string_view(managed::kPointerSuffix) == cpu::kManagedPointerSuffix);

// LLVM's own call of __cudaRegisterManagedVar has the parameters of HIP's function.
void register_with_hooks(Module &host, ArrayRef<ManagedVariable> variables) {
  if (variables.empty()) return;
  IRBuilder<> builder(host.getContext());
  Value *handle = follow_registration(builder, host, "__cudaRegisterFatBinary");
  Constant *rows = ConstantStruct::getAnon(map_to_vector(variables, [&](const auto &variable) {
    return ConstantStruct::getAnon({define_host_pointer(host, variable),
                                    builder.CreateGlobalString(variable.name),
                                    builder.getInt64(variable.size)});
  }));
  auto *table = new GlobalVariable(host, rows->getType(), true, GlobalValue::PrivateLinkage, rows,
                                   "managed_variables");
  // A ManagedModule of host-rt/hooks/cuda/managed_variables.cpp.
  Constant *fields =
      ConstantStruct::getAnon({table, builder.getInt64(variables.size()),
                               Constant::getNullValue(ArrayType::get(builder.getInt64Ty(), 3))});
  auto *module = new GlobalVariable(host, fields->getType(), false, GlobalValue::PrivateLinkage,
                                    fields, "managed_module");
  pass::call_runtime(builder, "__hostrpc_register_managed", builder.getVoidTy(), {handle, module});
}

// The bounds are null if the link leaves out the archive member that has the section.
GlobalVariable *section_bound(Module &host, const Twine &name) {
  auto *bound = new GlobalVariable(host, ArrayType::get(Type::getInt8Ty(host.getContext()), 0),
                                   true, GlobalValue::ExternalWeakLinkage, nullptr, name);
  bound->setVisibility(GlobalValue::HiddenVisibility);
  return bound;
}

// LLVM's function registers the entries between two symbols. Each unit gets a copy, with its own.
void register_units(Module &host, ArrayRef<std::string> unit_ids) {
  IRBuilder<> builder(host.getContext());
  Function *original = host.getFunction(".cuda.globals_reg");
  Value *handle = follow_registration(builder, host, "__cudaRegisterFatBinary");
  for (const std::string &id : unit_ids) {
    ValueToValueMapTy bounds;
    bounds[host.getNamedGlobal(kFirstEntry)] =
        section_bound(host, "__start_" + records::kEntriesSection + id);
    bounds[host.getNamedGlobal(kEntriesEnd)] =
        section_bound(host, "__stop_" + records::kEntriesSection + id);
    builder.CreateCall(CloneFunction(original, bounds), handle);
    auto *linked = new GlobalVariable(host, builder.getInt8Ty(), true, GlobalValue::ExternalLinkage,
                                      builder.getInt8(0), records::kLinkedSymbol + id);
    linked->setVisibility(GlobalValue::HiddenVisibility);
  }
}

// Those that the link itself has made, for the variables of the device runtime or a program's
// kernel.
void register_own_entries(Module &host, const std::string &section) {
  for (GlobalVariable &entry : host.globals()) {
    if (entry.getSection() != records::kSharedEntries) continue;
    entry.setSection(section);
    entry.setLinkage(GlobalValue::InternalLinkage);
  }
  host.getNamedGlobal(kFirstEntry)->setName("__start_" + section);
  host.getNamedGlobal(kEntriesEnd)->setName("__stop_" + section);
}

class CudaPlatform : public Platform {
 public:
  CudaPlatform(const Options &options, bool for_cpu_device)
      : Platform(options), for_cpu_device_(for_cpu_device) {}

  // clang has linked libdevice into each CUDA file, but not into those of a whole program.
  Error link_vendors_runtime(DeviceProgram &program) const override {
    const bool lacks_math = any_of(*program.module, [](const Function &function) {
      return function.isDeclaration() && function.getName().starts_with("__nv_");
    });
    return lacks_math && !for_cpu_device_ ? pass::link_bitcode(*program.module, libdevice())
                                          : Error::success();
  }

  Expected<std::unique_ptr<MemoryBuffer>> build_image(
      MutableArrayRef<DeviceProgram> programs) const override {
    if (Error error = find_managed_variables(programs).moveInto(managed_)) return error;
    if (!for_cpu_device_) return build_fat_binary(options(), programs);
    address_managed_by_pointer(*programs.front().module);
    if (options().counts_bus) {
      if (Error error = optimise_as_for_gpu(programs.front())) return error;
    }
    if (options().parks_on_cpu) {
      if (Error error = park_as_for_gpu(options(), programs.front())) return error;
    }
    return cpu::build_image(*programs.front().module, {.linker = options().linker,
                                                       .libdevice = libdevice(),
                                                       .work_dir = options().work_dir,
                                                       .counts_bus = options().counts_bus,
                                                       .is_hostile = options().is_hostile});
  }

  Error embed_image(Module &host, ArrayRef<char> image) const override {
    const offloading::EntryArrayTy entries{section_bound(host, kFirstEntry),
                                           section_bound(host, kEntriesEnd)};
    if (Error error = offloading::wrapCudaBinary(host, image, entries, "", false)) return error;
    register_with_hooks(host, managed_);
    return Error::success();
  }

  void register_entries(Module &host, ArrayRef<std::string> unit_ids) const override {
    register_units(host, unit_ids);
    register_own_entries(host, records::kEntriesSection.str() + "with_" + unit_ids.front());
  }

  pass::HostBinding binding() const override {
    return for_cpu_device_ ? pass::HostBinding{kCpuDeviceLibrary} : pass::HostBinding{};
  }

  HostLibraries take_libraries(std::vector<std::string> &arguments,
                               const pass::CallTable & /*table*/) const override {
    const auto chosen = take_inputs(arguments, is_cuda_runtime);
    const auto driver = find_input(arguments, is_cuda_driver);
    const bool links_driver = for_cpu_device_ || driver != arguments.end();
    HostLibraries libraries{"libhostrpc-cuda-hooks.a", {}, hooked_cuda_calls(links_driver)};
    if (for_cpu_device_) {
      libraries.vendors.push_back(options().lib_dir + "/" + kCpuDeviceLibrary.str());
      take_inputs(arguments, is_cuda_driver);
    } else {
      libraries.vendors.push_back(chosen.value_or("-lcudart_static"));
      if (links_driver) libraries.vendors.push_back(*driver);
    }
    return libraries;
  }

  Error check_host_link(std::string &log, bool has_linked) const override {
    return for_cpu_device_ ? refuse_lacking_calls(options(), log, has_linked) : Error::success();
  }

 private:
  std::string libdevice() const { return options().toolkit + "/nvvm/libdevice/libdevice.10.bc"; }

  bool for_cpu_device_;
  mutable std::vector<ManagedVariable> managed_;  // Those of the image that has been built.
};

}  // namespace

std::unique_ptr<Platform> cuda_platform(const Options &options, bool for_cpu_device) {
  return std::make_unique<CudaPlatform>(options, for_cpu_device);
}

}  // namespace hostrpc::link
