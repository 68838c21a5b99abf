// The drivers' part in --main-on-device.
#include <llvm/ADT/StringExtras.h>

#include "compiler/driver/driver.h"

namespace hostrpc::driver {

llvm::Error check_whole_program(const CommandLine &line) {
  if (line.has_cuda_source || line.has_hip_source || !line.openmp_targets.empty())
    return llvm::createStringError("--main-on-device takes C, which has no kernels of its own");
  return llvm::Error::success();
}

std::vector<std::string> whole_program_arguments(const CommandLine &line) {
  std::vector<std::string> arguments{
      "-fplugin-arg-hostrpc-main-on-device=" + llvm::join(line.archs, ","), "-Xoffload-linker",
      "--hostrpc-main-on-device", "-DHOSTRPC_MAIN_ON_DEVICE=1", "-fno-sanitize=all",
      // glibc's inline functions would look inside the host's FILE, or call its checked variants.
      "-D__NO_INLINE__=1", "-Wp,-U_FORTIFY_SOURCE",
      // Without the SIMD macros a program takes its portable code rather than the processor's
      // intrinsics.
      "-U__MMX__", "-U__SSE__", "-U__SSE2__"};
  // Every GPU would fuse a multiplication and an addition, which a plain x86-64 build does not.
  if (llvm::none_of(line.for_clang, [](const ClangArgument &argument) {
        return argument.text.starts_with("-ffp-contract=") ||
               argument.text.starts_with("-ffp-model=") || argument.text == "-ffast-math" ||
               argument.text == "-Ofast";
      })) {
    arguments.emplace_back("-ffp-contract=off");
  }
  return arguments;
}

}  // namespace hostrpc::driver
