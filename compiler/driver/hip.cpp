// What the drivers do for HIP.
#include <llvm/ADT/StringExtras.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>
#include <llvm/TargetParser/TargetParser.h>

#include "common/rocm/rocm_files.h"
#include "compiler/common/installation.h"
#include "compiler/driver/driver.h"

namespace hostrpc::driver {

using namespace llvm;

namespace {

// A system may have libraries for several releases of clang. Ours is best, then the next older one.
// A newer one's bitcode may be unreadable.
unsigned distance_from_our_clang(StringRef path) {
  unsigned release = 0;
  if (path.rsplit("/clang/").second.consumeInteger(10, release)) return 0;
  return release <= LLVM_VERSION_MAJOR ? LLVM_VERSION_MAJOR - release : release;
}

// Empty if there are none that know version 6 of the code object.
std::string find_device_libraries(StringRef rocm) {
  const std::vector<std::string> found = find_rocm_abi_libraries(rocm);
  const auto best = min_element(found, [&](StringRef left, StringRef right) {
    return distance_from_our_clang(left.substr(rocm.size())) <
           distance_from_our_clang(right.substr(rocm.size()));
  });
  return best != found.end() ? sys::path::parent_path(*best).str() : "";
}

bool names_device_libraries(const CommandLine &line) {
  return !sys::Process::GetEnv("HIP_DEVICE_LIB_PATH").value_or("").empty() ||
         any_of(line.device_library_options,
                [](StringRef option) { return option.split('=').first.ends_with("-path"); });
}

AMDGPU::GPUKind processor_of(StringRef target_id) {
  return AMDGPU::parseArchAMDGCN(target_id.split(':').first);
}

// Objects name a target ID with its features in alphabetical order.
std::string canonical_id(StringRef target_id) {
  SmallVector<StringRef> parts(split(target_id, ':'));
  std::sort(parts.begin() + 1, parts.end());
  return join(parts, ":");
}

unsigned wave_width(const CommandLine &line, StringRef arch) {
  const bool can_be_32 =
      (AMDGPU::getArchAttrAMDGCN(processor_of(arch)) & AMDGPU::FEATURE_WAVE32) != 0;
  bool is_64 = false;
  for (const ClangArgument &argument : line.for_clang) {
    if (argument.text == "-mwavefrontsize64") is_64 = true;
    if (argument.text == "-mno-wavefrontsize64") is_64 = false;
  }
  return can_be_32 && !is_64 ? 32 : 64;
}

}  // namespace

bool is_for_hip(const CommandLine &line) {
  if (line.has_hip_source || any_of(line.archs, is_amd_arch)) return true;
  return !line.has_cuda_source && is_contained(line.archs, "native") &&
         installed_gpu_archs().empty() && !installed_amd_archs().empty();
}

Error choose_amd_architectures(CommandLine &line) {
  if (HOSTRPC_WITH_HIP == 0) {
    return createStringError(
        "this libhostrpc was built without HIP; install ROCm, and build it with "
        "-DHOSTRPC_WITH_HIP=ON");
  }
  if (line.has_cuda_source) {
    return createStringError(
        "a .cu file is CUDA, which AMD GPUs do not run; if it is written in HIP, put -x hip "
        "before it");
  }
  if (line.archs.empty() || is_contained(line.archs, "native")) {
    const std::vector<std::string> installed = installed_amd_archs();
    if (installed.empty())
      return createStringError("no AMD GPU found; name one, as in --offload-arch=gfx90a");
    cantFail(replace_native(line.archs, installed));
  }
  for (std::string &arch : line.archs) {
    if (Error error = normalise_amd_architecture(arch)) return error;
  }
  return Error::success();
}

Error normalise_amd_architecture(std::string &arch) {
  if (!is_amd_arch(arch) || processor_of(arch) == AMDGPU::GK_NONE) {
    return createStringError("HIP needs an AMD GPU, as in --offload-arch=gfx90a, not '" + arch +
                             "'");
  }
  // Earlier ones cannot tell which memory a generic pointer is in without help from the queue.
  if (AMDGPU::getIsaVersion(StringRef(arch).split(':').first).Major < 9)
    return createStringError("--offload-arch takes gfx900 or later, not '" + arch + "'");
  arch = canonical_id(arch);
  return Error::success();
}

Error check_rocm(const CommandLine &line) {
  if (!line.has_hip_source || sys::fs::exists(line.rocm + "/include/hip/hip_runtime.h"))
    return Error::success();
  return createStringError("no HIP headers in '" + line.rocm +
                           "'; name ROCm's folder with --rocm-path or ROCM_PATH");
}

bool uses_rocm_headers(const CommandLine &line) {
  if (line.has_hip_source) return true;
  if (line.has_cuda_source) return false;
  return line.archs.empty() ? line.names_rocm : all_of(line.archs, is_amd_arch);
}

std::string find_hip_runtime(const CommandLine &line) {
  // Some distributions have only the name with the version.
  for (const char *name : {"libamdhip64.so", "libamdhip64.so.[0-9]*"}) {
    for (const char *folder : {"lib/*-linux-gnu/", "lib64/", "lib/"}) {
      const std::vector<std::string> found = find_under(line.rocm, (Twine(folder) + name).str());
      if (found.empty()) continue;
      SmallString<128> path(found.front());
      return sys::fs::make_absolute(path) ? found.front() : path.str().str();
    }
  }
  return "";
}

std::vector<std::string> rocm_options(const CommandLine &line) {
  std::vector<std::string> options{"--rocm-path=" + line.rocm};
  append_range(options, line.device_library_options);
  // clang knows only one layout, and prefers any libraries in its own folder to ROCm's.
  const std::string libraries =
      names_device_libraries(line) ? "" : find_device_libraries(line.rocm);
  if (!libraries.empty()) options.push_back("--rocm-device-lib-path=" + libraries);
  return options;
}

std::vector<std::string> hip_arguments(const CommandLine &line) {
  if (!uses_rocm_headers(line)) return {"-idirafter", line.rocm + "/include"};
  std::vector<std::string> arguments = rocm_options(line);
  // clang alone would prefer the system's HIP headers to those of the ROCm that was named.
  if (const std::string folder = hip_vendor_folder(line); !folder.empty())
    append_values(arguments, "-isystem", folder + "/include");
  // HIP's CMake package defines the macro with another value, and clang would warn of the
  // difference.
  if (none_of(line.for_clang, [](const ClangArgument &argument) {
        return StringRef(argument.text).contains("__HIP_PLATFORM_AMD__");
      }))
    arguments.emplace_back("-D__HIP_PLATFORM_AMD__=");
  // The headers need the wave's width as a macro until HIP 7, and clang no longer defines it.
  const std::string width = "-D__AMDGCN_WAVEFRONT_SIZE=";
  append_values(arguments, "-Xarch_host", width + "64");
  for (const std::string &arch : line.archs)
    append_values(arguments, "-Xarch_" + arch, width + utostr(wave_width(line, arch)));
  return arguments;
}

std::string hip_vendor_folder(const CommandLine &line) {
  return is_contained({"/usr", "/usr/local"}, line.rocm) ? "" : line.rocm;
}

}  // namespace hostrpc::driver
