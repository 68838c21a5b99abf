// hostrpc-c++ and hostrpc-cc: stock clang, with the front-end plugin and our own link step.
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>

#include "compiler/common/installation.h"
#include "compiler/driver/driver.h"

namespace hostrpc::driver {
namespace {

constexpr const char *kHelp = R"(Usage: )" HOSTRPC_DRIVER_NAME R"( [options] file...

Compiles and links as clang does, and lets device code call host functions.

  --offload-arch=ARCH           sm_70 or later, or gfxNNN for HIP (repeatable); native; or cpu for
                                the CPU device. The default is this machine's GPU, or else cpu.
                                $HOSTRPC_ARCH overrides this option.
  --main-on-device              Run a whole C program, from main on, in a kernel.
  -fopenmp                      With --offload-arch or -fopenmp-targets, offload the target regions
                                of C and C++ files. Alone, run them on the host.
  --cuda-path=DIR               The CUDA toolkit. The default is $CUDA_PATH, or else
                                )" HOSTRPC_CUDA_PATH R"(.
  --rocm-path=DIR               ROCm, for -x hip and .hip files. The default is $ROCM_PATH, or
                                else the one that libhostrpc was configured with.
  --cuda-include-ptx=ARCH       Embed PTX for ARCH, or all. The default is the newest one.
  --no-cuda-include-ptx=ARCH    Leave PTX out for ARCH, or all.
  --hostrpc-always-wait         Make every host call wait, even if its result is unused.
  --hostrpc-contracts=FILE      Read contracts for host functions from FILE (repeatable). hdf5, mpi,
                                sqlite and zlib name the files that come with libhostrpc.
  --hostrpc-count-bus           Count kernels' accesses of pinned memory (CPU device only).
  --hostrpc-forward-only=F,...  Make a call of any other host function an error.
  --hostrpc-hostile             Let HOSTRPC_HOSTILE=SEED reorder accesses (CPU device only).
  --hostrpc-keep=DIR            Keep the device link's IR, assembly and host wrappers in DIR.
  -Rpass=host-rpc               Report each host call, and what it copies.

Every other option goes to clang; --help-hidden lists them. hostrpc-nvcc takes nvcc's.
)";

llvm::Error choose_nvidia_architectures(CommandLine &line) {
  if (llvm::is_contained(line.archs, "native")) {
    if (llvm::Error error = replace_native(line.archs, installed_gpu_archs())) return error;
  }
  if (line.archs.empty() && line.has_cuda_source) line.archs = installed_gpu_archs();
  if (line.archs.empty() && line.has_cuda_source) {
    llvm::errs() << HOSTRPC_DRIVER_NAME
        ": note: no GPU found; building for the CPU device "
        "(--offload-arch=cpu)\n";
    line.archs.emplace_back(kCpuArch);
  }
  return check_architectures(line.archs);
}

// A command that has no device code and names no device stays as it is.
// Returns whether the line has changed.
bool override_architectures(CommandLine &line) {
  const std::vector<std::string> archs = overriding_archs();
  if (archs.empty()) return false;
  line.link_options.push_back("fallback-arch=" + archs.front());
  if (line.archs.empty() && line.openmp_targets.empty() && !line.has_cuda_source &&
      !line.has_hip_source && !line.is_whole_program)
    return false;
  line.archs = archs;
  line.openmp_targets.clear();
  return true;
}

llvm::Error choose_architectures(CommandLine &line) {
  if (line.is_whole_program) {
    if (llvm::Error error = check_whole_program(line)) return error;
  }
  if (offloads_openmp(line)) return choose_openmp_architectures(line);
  return is_for_hip(line) ? choose_amd_architectures(line) : choose_nvidia_architectures(line);
}

llvm::Error check_toolkit(const CommandLine &line) {
  if (!line.has_cuda_source) return llvm::Error::success();
  const auto header = llvm::MemoryBuffer::getFile(line.toolkit + "/include/cuda.h");
  if (!header) {
    return llvm::createStringError("no CUDA toolkit in '" + line.toolkit +
                                   "'; name one with --cuda-path or CUDA_PATH");
  }
  // Calls and structs of one name differ between major releases.
  unsigned version = 0;
  (*header)->getBuffer().split("#define CUDA_VERSION ").second.consumeInteger(10, version);
  const unsigned major = version / 1000;
  if (major == HOSTRPC_CUDA_MAJOR || !llvm::is_contained(line.archs, kCpuArch))
    return llvm::Error::success();
  return llvm::createStringError("the CPU device was built for CUDA " +
                                 llvm::Twine(HOSTRPC_CUDA_MAJOR) + ", and '" + line.toolkit +
                                 "' is CUDA " + llvm::Twine(major) +
                                 "; build libhostrpc with -DHOSTRPC_CUDA_PATH for that toolkit");
}

std::vector<std::string> toolkit_arguments(const CommandLine &line) {
  if (line.toolkit.empty()) return {};
  std::vector<std::string> arguments{"--cuda-path=" + line.toolkit};
  if (!uses_rocm_headers(line)) {
    llvm::append_values(arguments, "-isystem", line.toolkit + "/include/cccl", "-idirafter",
                        line.toolkit + "/include");
  }
  return arguments;
}

std::vector<std::string> added_arguments(const CommandLine &line, const std::string &prefix) {
  const std::string parts = prefix + "/lib/hostrpc";
  std::vector<std::string> arguments{
      // Which of these apply depends on the inputs and the action.
      "--start-no-unused-arguments", "-Wno-unknown-cuda-version",
      // Device code stays IR until the link, which sees the whole program. clang runs the
      // clang-linker-wrapper that it finds first, which is ours.
      "--offload-new-driver", "-fgpu-rdc", "-foffload-lto", "--offload-link", "-B" + parts,
      "-fplugin=" + parts + "/libhostrpc-frontend.so",
      "-Xclang=-fpass-plugin=" + parts + "/libhostrpc-frontend.so",
      // The builtin would call CUDA's printf, and _FORTIFY_SOURCE glibc's inline checks.
      "-Xarch_device", "-fno-builtin-printf", "-Xarch_device", "-Wp,-U_FORTIFY_SOURCE",
      "-DHOSTRPC_ORDINARY_CALLS=1"};
  if (!line.is_relocatable)
    llvm::append_values(arguments, "-U__CLANG_RDC__", "-fplugin-arg-hostrpc-stands-alone");
  llvm::append_range(arguments, toolkit_arguments(line));
  llvm::append_values(arguments, "-idirafter", prefix + "/include");
  const auto to_front_end = [&](const std::string &option) {
    arguments.push_back("-fplugin-arg-hostrpc-" + option);
  };
  const auto to_link = [&](const std::string &option) {
    llvm::append_values(arguments, "-Xoffload-linker", "--hostrpc-" + option);
  };

  llvm::append_range(arguments, line.is_whole_program   ? whole_program_arguments(line)
                                : offloads_openmp(line) ? openmp_arguments(line)
                                                        : hip_arguments(line));
  to_front_end("toolkit=" + (line.has_hip_source ? hip_vendor_folder(line) : line.toolkit));
  to_link("hip-runtime=" + find_hip_runtime(line));
  for (const std::string &option : rocm_options(line)) to_link("rocm-option=" + option);
  to_link("toolkit=" + line.toolkit);
  for (const std::string &names : line.forward_only) {
    to_front_end("forward-only=" + names);
    to_link("forward-only=" + names);
  }
  for (const std::string &path : line.contract_files) {
    to_front_end("contracts=" + path);
    to_link("contracts=" + path);
    arguments.push_back("-Xclang=-fdepfile-entry=" + path);
  }
  // The link sees the whole program, so it reports if there is one.
  if (line.wants_remarks)
    line.has(Role::kStopsBeforeLink) ? to_front_end("remarks") : to_link("remarks");
  for (const std::string &option : line.link_options) to_link(option);
  // ptxas runs at the link, so an object keeps what it was compiled with.
  for (const std::string &option : line.ptxas_options)
    line.has(Role::kStopsBeforeLink) ? to_front_end("ptxas=" + option) : to_link("ptxas=" + option);
  for (const std::string &arch : line.archs) {
    // The triples' own options may name more, which the link finds in the objects.
    if (line.openmp_targets.empty()) to_link("arch=" + arch);
    if (offloads_openmp(line) || line.is_whole_program) continue;
    arguments.push_back("--offload-arch=" + (arch == kCpuArch ? kCpuArchAsGpu.str() : arch));
    if (arch != kCpuArch) continue;
    // -nocudalib keeps the math calls, but also makes clang expect CUDA 9's way of launching.
    llvm::append_values(arguments, "-nocudalib", "-Xclang=-target-sdk-version=12.0",
                        "-DHOSTRPC_CPU_DEVICE=1");
    to_front_end("cpu-device");
  }
  arguments.emplace_back("--end-no-unused-arguments");
  return arguments;
}

llvm::Expected<int> run(int argc, char **argv) {
  llvm::Expected<CommandLine> line = parse_command_line(argc, argv);
  if (!line) return line.takeError();
  if (line->wants_help) {
    llvm::outs() << kHelp;
    return 0;
  }
  if (line->wants_version) {
    llvm::outs() << HOSTRPC_DRIVER_NAME " " HOSTRPC_VERSION "\n";
    llvm::outs().flush();
  }
  if (line->has_cuda_source && !is_for_hip(*line) && HOSTRPC_WITH_CUDA == 0) {
    return llvm::createStringError(
        "this libhostrpc was built without CUDA; install the toolkit, and build it with "
        "-DHOSTRPC_WITH_CUDA=ON");
  }
  const bool is_overridden = override_architectures(*line);
  if (llvm::Error error = choose_architectures(*line)) {
    return llvm::createStringError(toString(std::move(error)) +
                                   (is_overridden ? " (HOSTRPC_ARCH chose the device)" : ""));
  }
  if (llvm::Error error = check_toolkit(*line)) return error;
  if (llvm::Error error = check_rocm(*line)) return error;

  const std::string prefix = folder_above_program(argv[0], 2);
  if (llvm::Error error = find_side_files(*line, prefix)) return error;
  if (!side_files_are_sound(*line)) return 1;
  // Ahead of the files that the user includes in this way.
  if (line->has_cuda_source || line->has_hip_source) {
    line->for_clang.insert(line->for_clang.begin(),
                           {"--include=" + prefix + "/include/hostrpc/prelude.h", Role::kOther});
  }
  return run_clang(llvm_tool(HOSTRPC_CLANG_NAME), *line, added_arguments(*line, prefix));
}

}  // namespace
}  // namespace hostrpc::driver

int main(int argc, char **argv) {
  llvm::Expected<int> status = hostrpc::driver::run(argc, argv);
  if (status) return *status;
  llvm::errs() << HOSTRPC_DRIVER_NAME ": error: " << llvm::toString(status.takeError()) << "\n";
  return 1;
}
