// The link step's command line, which clang writes: the host linker's, with some options for us.
#pragma once

#include <llvm/Support/Error.h>

#include <map>
#include <string>
#include <vector>

#include "compiler/pass/plan/options.h"

namespace hostrpc::link {

enum class Product : uint8_t {
  kProgram,      // Or a shared library.
  kDeviceLink,   // A self-contained object with the inputs' device code, to be linked beside them.
  kWholeObject,  // The same, with the inputs in it.
};

struct Options {
  Product product = Product::kProgram;
  bool is_self_contained = false;  // Also a program's device link, if an input is.
  bool has_many_images = false;    // Of one platform.
  bool is_for_library = false;     // Whether a self-contained object may go into a shared library.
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
  std::string fallback_arch;       // For a program that calls the runtime and has no kernels.
  std::vector<std::pair<std::string, bool>>
      ptx_choices;  // An architecture or "all"; the last wins.
  // The GPUs that get machine code from an architecture's PTX, if that is not just its own.
  std::map<std::string, std::vector<std::string>> machine_code;
  std::vector<std::string> ptxas_arguments;
  pass::Options for_pass;
  std::vector<std::string> contract_files;

  std::vector<std::string> gpus_of(const std::string &arch) const {
    return machine_code.contains(arch) ? machine_code.at(arch) : std::vector{arch};
  }
  std::string work_file(const llvm::Twine &name) const { return (work_dir + "/" + name).str(); }
};

llvm::Expected<Options> parse_options(int argc, char **argv);

}  // namespace hostrpc::link
