// The link step's command line, which clang writes: the host linker's, with some options for us.
#pragma once

#include <llvm/Support/Error.h>

#include <string>
#include <vector>

#include "compiler/pass/plan/options.h"

namespace hostrpc::link {

struct Options {
  std::string linker;
  std::vector<std::string> linker_arguments;
  std::string host_triple;
  std::string lib_dir;  // Of this installation.
  std::string toolkit;
  std::string hip_runtime;                          // ROCm's libamdhip64; empty if it has none.
  std::vector<std::string> rocm_options;            // With which clang finds the device libraries.
  std::vector<std::string> device_library_folders;  // For OpenMP's runtime.
  std::string work_dir;
  bool keeps_files = false;
  bool verbose = false;
  bool prints_notes = true;
  bool wants_whole_program = false;
  bool counts_bus = false;
  bool is_hostile = false;
  bool parks_on_cpu = false;       // For tests, which have no other way to execute parked code.
  std::vector<std::string> archs;  // Empty: those of the inputs.
  std::vector<std::pair<std::string, bool>>
      ptx_choices;  // An architecture or "all"; the last wins.
  std::vector<std::string> ptxas_arguments;
  pass::Options for_pass;
  std::vector<std::string> contract_files;

  std::string work_file(const llvm::Twine &name) const { return (work_dir + "/" + name).str(); }
};

llvm::Expected<Options> parse_options(int argc, char **argv);

}  // namespace hostrpc::link
