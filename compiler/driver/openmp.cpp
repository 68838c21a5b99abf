// What the drivers tell clang for OpenMP offloading.
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MD5.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/Triple.h>

#include "compiler/common/installation.h"
#include "compiler/driver/driver.h"

namespace hostrpc::driver {
namespace {

using llvm::Triple;

Triple triple_for(const std::string &arch) {
  if (arch == kCpuArch) return Triple(llvm::sys::getDefaultTargetTriple());
  return Triple(is_amd_arch(arch) ? "amdgcn-amd-amdhsa" : "nvptx64-nvidia-cuda");
}

// A link's objects may be CUDA's or HIP's, and the link step tells for itself what they need.
bool compiles(const CommandLine &line) {
  return line.has(Role::kCSource) || line.has(Role::kOtherSource) ||
         line.has(Role::kStopsBeforeLink);
}

// clang gives only CUDA and HIP files an id, which it too makes from the command line.
std::string command_id(const CommandLine &line) {
  std::string words = llvm::join(line.archs, " ");
  for (const ClangArgument &argument : line.for_clang) words += " " + argument.text;
  return llvm::utohexstr(llvm::MD5Hash(words));
}

}  // namespace

bool offloads_openmp(const CommandLine &line) {
  if (line.is_whole_program) return false;
  return !line.openmp_targets.empty() ||
         (line.has_openmp && !line.archs.empty() && !line.has_cuda_source && !line.has_hip_source);
}

llvm::Error choose_openmp_architectures(CommandLine &line) {
  if (HOSTRPC_WITH_OPENMP == 0 && compiles(line)) {
    return llvm::createStringError(
        "this libhostrpc was built without OpenMP offloading; install libomp and libomptarget for "
        "LLVM 22, and build it with -DHOSTRPC_WITH_OPENMP=ON");
  }
  if (!line.has_openmp) return llvm::createStringError("-fopenmp-targets needs -fopenmp");
  if (line.has_cuda_source || line.has_hip_source) {
    return llvm::createStringError(
        "-fopenmp-targets cannot be given with CUDA or HIP files; compile those apart");
  }
  for (const std::string &name : line.openmp_targets) {
    const Triple target(name);
    if (target.getArch() != Triple::x86_64 && target.getArch() != Triple::nvptx64 &&
        !target.isAMDGCN()) {
      return llvm::createStringError("-fopenmp-targets takes x86_64, nvptx64 and amdgcn, not '" +
                                     name + "'");
    }
  }

  if (llvm::is_contained(line.archs, "native")) {
    std::vector<std::string> installed = installed_gpu_archs();
    llvm::append_range(installed, installed_amd_archs());
    if (llvm::Error error = replace_native(line.archs, installed)) return error;
  }
  for (std::string &arch : line.archs) {
    if (llvm::Error error =
            is_amd_arch(arch) ? normalise_amd_architecture(arch) : check_architectures({arch}))
      return error;
  }
  return llvm::Error::success();
}

std::vector<std::string> openmp_arguments(const CommandLine &line) {
  if (!compiles(line)) return {};
  std::vector<std::string> arguments{
      "-fplugin-arg-hostrpc-openmp-command=" + command_id(line), "-DHOSTRPC_OPENMP_OFFLOAD=1",
      // glibc's macros would read the host's tables.
      "-Xarch_device", "-D__NO_CTYPE",
      // A GPU has no exceptions, and none can come back from the host.
      "-Xarch_device", "-fignore-exceptions",
      // The device's image has no sanitizer's runtime.
      "-Xarch_device", "-fno-sanitize=all"};
  if (HOSTRPC_WITH_HIP != 0) llvm::append_range(arguments, rocm_options(line));
  std::vector<std::string> targets = line.openmp_targets;
  for (const std::string &arch : line.archs) {
    const Triple triple = triple_for(arch);
    auto target = llvm::find_if(targets, [&](const std::string &given) {
      return Triple(given).getArch() == triple.getArch();
    });
    if (target == targets.end()) target = targets.insert(target, triple.str());
    if (arch != kCpuArch)
      llvm::append_values(arguments, "-Xopenmp-target=" + *target, "--offload-arch=" + arch);
  }
  arguments.push_back("-fopenmp-targets=" + llvm::join(targets, ","));
  return arguments;
}

}  // namespace hostrpc::driver
