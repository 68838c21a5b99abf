#include "compiler/link/hip/platform.h"

#include <llvm/Frontend/Offloading/OffloadWrapper.h>
#include <llvm/Frontend/Offloading/Utility.h>

#include "compiler/common/installation.h"
#include "compiler/link/hip/managed_registration.h"
#include "compiler/link/inputs/linker_line.h"
#include "compiler/link/inputs/tools.h"

namespace hostrpc::link {

using namespace llvm;

namespace {

constexpr StringLiteral kHookedHipCalls[] = {
    "__hipRegisterFatBinary",
    "__hipUnregisterFatBinary",
#define HOOK(kind, name, parameters, arguments) #name,
#include "common/hooked_calls/hip.def"
#undef HOOK
};

constexpr const char *kHipRuntimeOption = "-lamdhip64";

bool is_hip_runtime(StringRef argument) {
  return argument == kHipRuntimeOption || names_file(argument, "libamdhip64.");
}

class HipPlatform : public Platform {
 public:
  using Platform::Platform;

  Expected<std::unique_ptr<MemoryBuffer>> build_image(
      MutableArrayRef<DeviceProgram> programs) const override {
    if (Error error = managed_.take_from(programs)) return error;
    const std::string output = options().work_file("device.hipfb");
    // The runtime expects an entry for the host, and maps each code object where it lies.
    std::string targets = "-targets=host-x86_64-unknown-linux-gnu";
    std::vector<std::string> arguments{"-type=o", "-bundle-align=4096", "-output=" + output,
                                       "-input=/dev/null"};
    for (DeviceProgram &program : programs) {
      const std::string stem = options().work_file(program.arch);
      if (Error error = build_code_object(options(), program, stem)) return error;
      targets += ",hipv4-amdgcn-amd-amdhsa--" + program.arch;
      arguments.push_back("-input=" + stem + ".hsaco");
    }
    arguments.push_back(targets);
    if (Error error = run_tool(options(), llvm_tool("clang-offload-bundler"), arguments))
      return error;
    return errorOrToExpected(MemoryBuffer::getFile(output));
  }

  Error embed_image(Module &host, ArrayRef<char> image) const override {
    if (Error error =
            offloading::wrapHIPBinary(host, image, offloading::getOffloadEntryArray(host)))
      return error;
    return managed_.add_to(host);
  }

  pass::HostBinding binding() const override { return pass::kHipBinding; }

  HostLibraries take_libraries(std::vector<std::string> &arguments,
                               const pass::CallTable & /*table*/) const override {
    std::string runtime = take_inputs(arguments, is_hip_runtime).value_or(kHipRuntimeOption);
    std::vector<std::string> vendors;
    const std::string folder = sys::path::parent_path(options().hip_runtime).str();
    if (!folder.empty() && !is_system_folder(folder)) {
      add_vendors_folder(arguments, folder);
      append_values(vendors, "-rpath", folder);
      if (runtime == kHipRuntimeOption)
        runtime = "-l:" + sys::path::filename(options().hip_runtime).str();
    }
    vendors.push_back(runtime);
    return {"libhostrpc-hip-hooks.a",
            std::move(vendors),
            {std::begin(kHookedHipCalls), std::end(kHookedHipCalls)}};
  }

 private:
  mutable ManagedRegistration managed_;
};

}  // namespace

std::unique_ptr<Platform> hip_platform(const Options &options) {
  return std::make_unique<HipPlatform>(options);
}

}  // namespace hostrpc::link
