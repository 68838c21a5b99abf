// Builds the image for NVIDIA GPUs: machine code for each architecture, and PTX for newer ones.

#include "compiler/link/cuda/platform.h"
#include "compiler/link/inputs/tools.h"

namespace hostrpc::link {

using namespace llvm;

namespace {

bool includes_ptx(const Options &options, StringRef arch, bool is_newest) {
  bool included = is_newest;
  for (const auto &[name, include] : options.ptx_choices) {
    if (name == arch || name == "all") included = include;
  }
  return included;
}

}  // namespace

Expected<std::unique_ptr<MemoryBuffer>> build_fat_binary(const Options &options,
                                                         ArrayRef<DeviceProgram> programs) {
  const std::string output = options.work_file("device.fatbin");
  std::vector<std::string> arguments{"-64", "--create", output};
  for (const DeviceProgram &program : programs) {
    const std::string stem = options.work_file(program.arch);
    if (Error error = assemble(options, program, stem)) return error;
    const std::string place = ",sm=" + program.arch.substr(std::strlen("sm_")) + ",file=" + stem;
    arguments.push_back("--image3=kind=elf" + place + ".cubin");
    if (includes_ptx(options, program.arch, &program == &programs.back())) {
      arguments.push_back("--image3=kind=ptx" + place + ".ptx");
    }
  }
  if (Error error = run_tool(options, options.toolkit + "/bin/fatbinary", arguments)) return error;
  return errorOrToExpected(MemoryBuffer::getFile(output));
}

}  // namespace hostrpc::link
