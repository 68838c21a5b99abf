// Device links, which hostrpc-c++ does, and the host's link and archives.
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>

#include "compiler/common/cuda_calls.h"
#include "compiler/common/installation.h"
#include "compiler/common/self_contained.h"
#include "compiler/driver/nvcc/build.h"

namespace hostrpc::driver::nvcc {

using namespace llvm;

namespace {

bool is_for_library(const CommandLine &line) {
  return line.has("shared") || any_of(line.values("compiler-options"), [](StringRef option) {
           return is_contained({"-shared", "-fPIC", "-fpic"}, option);
         });
}

Words device_link_command(const Build &build, StringRef name, const std::string &output) {
  Words command = build.clang_command();
  append_values(command, "-r", "-o", output);
  if (build.line.has("disable-warnings")) command.emplace_back("-w");
  if (is_for_library(build.line)) command.emplace_back("--hostrpc-for-library");
  if (build.steps.keeps_files())
    command.push_back("--hostrpc-keep=" + build.steps.temporary(name + ".hostrpc"));
  command.push_back("--hostrpc-fallback-arch=" + build.architectures.compiled.begin()->first);
  return command;
}

// In the order in which they were given, as an option of the linker's may be for the next library.
Words library_options(const CommandLine &line) {
  Words options;
  for (const auto &[option, value] : line.arguments) {
    if (option->name == "library") options.push_back("-l" + value);
    if (option->name == "library-path") options.push_back("-L" + value);
    if (option->name == "linker-options") append_values(options, "-Xlinker", value);
  }
  return options;
}

// The objects decide, as a link is often given no architecture.
bool is_for_cpu_device(const Build &build, const std::string &device_link) {
  const auto object = MemoryBuffer::getFile(device_link);
  if (!object) return build.architectures.is_cpu();
  return (*object)->getBuffer().contains(self_contained::group_name(kCpuArch));
}

// The static runtime's definitions override the objects' weak thunks, and --wrap then brings the
// hooks back. Any other runtime is loaded by the thunks.
Words runtime_options(const Build &build, const Words &inputs, bool for_cpu_device) {
  const CommandLine &line = build.line;
  const bool names_shared =
      is_contained(line.values("library"), "cudart") ||
      any_of(inputs, [](StringRef input) { return input.contains("libcudart.so"); });
  const std::string runtime = names_shared ? "shared" : line.value("cudart", "static");
  Words options = build.toolkit.library_options();
  if (line.value("cudadevrt") != "none") options.emplace_back("-lcudadevrt");
  if (runtime == "shared" && !for_cpu_device)
    append_values(options, "-Wl,--push-state,--no-as-needed", "-lcudart", "-Wl,--pop-state");
  const bool is_static =
      runtime == "static" ||
      (runtime == "none" && is_contained(line.values("library"), "cudart_static"));
  if (is_static && !for_cpu_device) {
    append_values(options, "-Wl,--wrap=" + join(hooked_cuda_calls(false), ",--wrap="),
                  "-Wl,--whole-archive", "-lcudart_static", "-Wl,--no-whole-archive");
  } else if (is_static) {
    options.emplace_back(
        "-lcudart_static");  // The link takes nothing from it, but CMake reads this.
  }
  append_values(options, "-Wl,--wrap=exit", "-lrt", "-lpthread", "-ldl");
  return options;
}

}  // namespace

Error link_alone(const Build &build, const Source &source, const std::string &input,
                 const std::string &output) {
  Words command = device_link_command(build, source.stem(), output);
  append_range(command, build.architectures.link_options());
  append_values(command, "--hostrpc-whole-object", input);
  return build.steps.run(command);
}

Error link_device_code(const Build &build, const Words &inputs, const std::string &output) {
  Words command = device_link_command(build, "device-link", output);
  if (!build.architectures.is_default) append_range(command, build.architectures.link_options());
  for (const std::string &option : ptxas_options(build.line))
    append_values(command, "-Xcuda-ptxas", option);
  command.emplace_back("--hostrpc-device-link");
  append_range(command, inputs);
  append_range(command, library_options(build.line));
  // A build may reach the linker through the host compiler too.
  copy_if(build.line.values("compiler-options"), std::back_inserter(command), [](StringRef option) {
    return option.starts_with("-l") || option.starts_with("-L") || option.starts_with("-Wl,");
  });
  return build.steps.run(command);
}

Error link_program(const Build &build, Words inputs, const std::string &output) {
  const CommandLine &line = build.line;
  bool for_cpu_device = build.architectures.is_cpu();
  if (!line.has("no-device-link")) {
    const std::string object = build.steps.temporary("device-link.o");
    if (Error error = link_device_code(build, inputs, object)) return error;
    for_cpu_device = is_for_cpu_device(build, object);
    inputs.insert(inputs.begin(), object);
  }
  Words command{build.host.linker};
  append_range(command, host_options(line));
  if (line.has("shared")) command.emplace_back("-shared");
  if (line.has("relocatable-link")) append_values(command, "-r", "-nostdlib");
  command.emplace_back("-Wl,--start-group");
  append_range(command, inputs);
  append_range(command, library_options(line));
  if (!line.has("relocatable-link"))
    append_range(command, runtime_options(build, inputs, for_cpu_device));
  append_values(command, "-Wl,--end-group", "-o", output);
  return build.steps.run(command);
}

Error archive(const Build &build, const Words &inputs, const std::string &output) {
  if (!build.steps.is_dry()) std::ignore = sys::fs::remove(output);
  // Two sources may have the same name, and `r` would keep only one.
  Words command{build.line.value("archiver-binary", "ar"), "qcs"};
  append_range(command, build.line.values("archive-options"));
  command.push_back(output);
  append_range(command, inputs);
  return build.steps.run(command);
}

}  // namespace hostrpc::driver::nvcc
