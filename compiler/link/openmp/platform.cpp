#include "compiler/link/openmp/platform.h"

#include <llvm/Config/llvm-config.h>
#include <llvm/Frontend/Offloading/OffloadWrapper.h>
#include <llvm/Frontend/Offloading/Utility.h>
#include <llvm/Support/Path.h>
#include <llvm/Transforms/IPO/Internalize.h>

#include "compiler/common/installation.h"
#include "compiler/common/openmp_names.h"
#include "compiler/link/codegen/code_generation.h"
#include "compiler/link/cuda/platform.h"
#include "compiler/link/hip/platform.h"
#include "compiler/link/inputs/linker_line.h"
#include "compiler/link/inputs/tools.h"
#include "compiler/pass/ir/call_graph.h"

namespace hostrpc::link {

using namespace llvm;

namespace {

constexpr StringLiteral kOffloadLibrary = "libomptarget.so.22.1";
static_assert(LLVM_VERSION_MAJOR == 22 && LLVM_VERSION_MINOR == 1);

// libomptarget loads the shared object into the host's process, once for each device.
Error build_shared_object(const Options &options, DeviceProgram &program, const std::string &stem) {
  auto machine = optimise(*program.module, "x86-64", "");
  if (!machine) return machine.takeError();
  if (Error error =
          write_code(*program.module, **machine, CodeGenFileType::ObjectFile, stem + ".o"))
    return error;

  std::vector<std::string> arguments{"-shared",
                                     "-Wl,-Bsymbolic,--no-undefined,--as-needed",
                                     "--ld-path=" + options.linker,
                                     "-o",
                                     stem + ".so",
                                     stem + ".o"};
  copy_if(options.linker_arguments, std::back_inserter(arguments), [](StringRef argument) {
    return (argument.starts_with("-L") && argument != "-L") ||
           is_contained({"-lstdc++", "-lc++", "-latomic", "-lmvec"}, argument);
  });
  append_values(arguments, "-L" + llvm_library_folder(), "-lomp", "-l:" + kOffloadLibrary.str(),
                "-lm");
  return run_tool(options, llvm_tool("clang"), arguments);
}

// Returns the path of the ELF file.
Expected<std::string> build_elf(const Options &options, DeviceProgram &program) {
  const Triple &triple = program.module->getTargetTriple();
  const std::string stem = options.work_file(program.stem);
  Error error = triple.isNVPTX()    ? assemble(options, program, stem)
                : triple.isAMDGCN() ? build_code_object(options, program, stem)
                                    : build_shared_object(options, program, stem);
  if (error) return error;
  return stem + (triple.isNVPTX() ? ".cubin" : triple.isAMDGCN() ? ".hsaco" : ".so");
}

class OpenMpPlatform : public Platform {
 public:
  using Platform::Platform;

  StringRef file_prefix() const override { return "openmp-"; }

  bool is_entry(const GlobalValue &value) const override {
    return openmp::is_named_by_host(value) || openmp::is_runtime_setting(value);
  }

  Error link_vendors_runtime(DeviceProgram &program) const override {
    for (Function &function : *program.module) function.removeFnAttr(pass::kEntry);
    if (program.module->getTargetTriple().isX86()) return Error::success();
    return link_gpu_runtime(options(), program);
  }

  // One offload binary for each architecture, end to end.
  Expected<std::unique_ptr<MemoryBuffer>> build_image(
      MutableArrayRef<DeviceProgram> programs) const override {
    SmallString<0> binaries;
    for (DeviceProgram &program : programs) {
      if (!program.module->getTargetTriple().isX86()) {
        if (Error error = link_gpu_libraries(options(), program)) return error;
      }
      internalizeModule(*program.module, openmp::is_named_by_host);
      if (Error error = run_passes(*program.module, nullptr, "globaldce")) return error;
      Expected<std::string> path = build_elf(options(), program);
      if (!path) return path.takeError();
      auto code = MemoryBuffer::getFile(*path);
      if (!code) return createFileError(*path, code.getError());
      object::OffloadBinary::OffloadingImage image{
          object::IMG_Object, object::OFK_OpenMP, 0, {}, std::move(*code)};
      image.StringData["triple"] = program.module->getTargetTriple().str();
      image.StringData["arch"] = program.arch == kCpuArch ? "generic" : program.arch.c_str();
      binaries += object::OffloadBinary::write(image);
    }
    return MemoryBuffer::getMemBufferCopy(binaries);
  }

  Error embed_image(Module &host, ArrayRef<char> image) const override {
    SmallVector<ArrayRef<char>> binaries;
    for (; !image.empty(); image = image.drop_front(binaries.back().size())) {
      binaries.push_back(image.take_front(
          reinterpret_cast<const object::OffloadBinary::Header *>(image.data())->Size));
    }
    return offloading::wrapOpenMPBinaries(host, binaries, offloading::getOffloadEntryArray(host));
  }

  pass::HostBinding binding() const override {
    return {kOffloadLibrary, object::OFK_OpenMP, "__hostrpc_openmp_hooks"};
  }

  HostLibraries take_libraries(std::vector<std::string> &arguments,
                               const pass::CallTable &table) const override {
    const std::string folder = llvm_library_folder();
    // The system's libomptarget.so may be of another release of LLVM.
    take_inputs(arguments, [](StringRef input) { return input == "-lomptarget"; });
    HostLibraries libraries{
        "libhostrpc-openmp-hooks.a",
        {"-L" + folder, "-rpath", folder, "-lomp", "-l:" + kOffloadLibrary.str()},
        {"__tgt_register_lib", "__tgt_unregister_lib"}};
    // lld would drop the entries, which only their section's bounds refer to.
    if (is_contained(arguments, "--gc-sections") &&
        sys::path::filename(options().linker).contains("lld"))
      append_values(libraries.vendors, "-z", "nostart-stop-gc");
    if (!table.needs_binding()) return libraries;
    // libomptarget keeps the addresses of an unloaded library's variables, and would give us those
    // if it were loaded again. With its last library it also frees the channels' state.
    if (is_contained(arguments, "-shared")) append_values(libraries.vendors, "-z", "nodelete");
    append_values(libraries.hooked_calls, "__tgt_target_kernel", "llvm_omp_target_alloc_host",
                  "llvm_omp_target_alloc_shared");
    if ((table.needs() & (Image::kBounds | Image::kReadableRanges | Image::kDeviceOnlyRanges)) != 0)
      append_values(libraries.vendors, "-u", "__hostrpc_openmp_offers_tool",
                    options().lib_dir + "/hostrpc/libhostrpc-openmp-tool.a",
                    options().lib_dir + "/libhostrpc.so.0");
    return libraries;
  }
};

}  // namespace

std::unique_ptr<Platform> openmp_platform(const Options &options) {
  return std::make_unique<OpenMpPlatform>(options);
}

}  // namespace hostrpc::link
