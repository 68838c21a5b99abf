// Splits a driver's arguments into ours and clang's.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/Error.h>

#include <string>
#include <vector>

namespace hostrpc::driver {

enum class Role : uint8_t {
  kOther,
  kCSource,
  kOtherSource,
  kOtherFile,
  kLanguage,
  kCxxStandard,
  kOutput,
  kStopsBeforeLink
};

struct ClangArgument {
  std::string text;
  Role role;
};

struct CommandLine {
  std::vector<ClangArgument> for_clang;
  std::vector<std::string> archs;
  std::vector<std::string> forward_only;
  std::vector<std::string> contract_files;
  std::vector<std::string> link_options;  // Without their "--hostrpc-".
  std::vector<std::string> ptxas_options;
  std::vector<std::string> openmp_targets;
  std::string toolkit;
  std::string rocm;
  std::vector<std::string> device_library_options;  // HIP's.
  bool names_rocm = false;
  bool has_cuda_source = false;
  bool has_hip_source = false;
  bool has_openmp = false;
  bool is_whole_program = false;
  bool is_relocatable = true;  // clang always compiles it so, and the link keeps files apart.
  bool wants_remarks = false;
  bool wants_help = false;
  bool wants_version = false;

  bool has(Role role) const;
};

llvm::Expected<CommandLine> parse_command_line(int argc, char **argv);

// Puts the machine's GPUs in place of "native".
llvm::Error replace_native(std::vector<std::string> &archs, llvm::ArrayRef<std::string> installed);
llvm::Error check_architectures(const std::vector<std::string> &archs);

}  // namespace hostrpc::driver
