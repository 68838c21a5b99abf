// hostrpc-nvcc: takes nvcc's command line, and makes files that a build can use as it does nvcc's.
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Format.h>
#include <llvm/Support/Path.h>

#include "compiler/common/installation.h"
#include "compiler/driver/nvcc/build.h"

namespace hostrpc::driver::nvcc {

using namespace llvm;

Words Build::clang_command() const {
  Words command{prefix + "/bin/hostrpc-c++", "--cuda-path=" + toolkit.folder};
  append_range(command, line.ours);
  return command;
}

std::string Build::output_path(const std::string &name) const {
  const std::string file = line.value("output-file", name);
  SmallString<128> path(sys::path::is_absolute(file) ? "" : line.value("output-directory"));
  sys::path::append(path, file);
  return path.str().str();
}

namespace {

constexpr const char *kHelp = R"(Usage: hostrpc-nvcc [options] file...

Compiles and links as nvcc does, and lets device code call host functions.

It takes hostrpc-c++'s options that start with --hostrpc-, and -Rpass=host-rpc. HOSTRPC_ARCH=cpu in
the environment builds for the CPU device, whatever architectures are given. CUDA_PATH names the
toolkit. nvcc --help describes these options:

)";

void print_help() {
  outs() << kHelp;
  for (const Option &option : table::kOptions) {
    const std::string names = ("--" + option.name + " (-" + option.short_name + ")").str();
    outs() << "  " << left_justify(names, 59) << " ";
    switch (option.effect) {
      case Effect::kHandled: outs() << "as with nvcc\n"; break;
      case Effect::kIgnored: outs() << "ignored\n"; break;
      case Effect::kDeviceFile: outs() << "runs nvcc, so with no host calls\n"; break;
      case Effect::kRefused: outs() << "refused: " << option.detail << "\n"; break;
    }
  }
}

Error list_architectures(const CommandLine &line, const Toolkit &toolkit) {
  Expected<std::vector<unsigned>> numbers = toolkit.architectures();
  if (!numbers) return numbers.takeError();
  for (const unsigned number : *numbers) {
    if (line.has("list-gpu-arch") && line.has("list-gpu-code")) {
      outs() << "arch=compute_" << number << ",code=sm_" << number << "\n";
    } else {
      outs() << (line.has("list-gpu-arch") ? "compute_" : "sm_") << number << "\n";
    }
  }
  return Error::success();
}

struct Inputs {
  std::vector<Source> sources;
  Words for_linker;  // In the command's order. A source stands here by its path.
};

Expected<Inputs> sort_inputs(const CommandLine &line) {
  if (line.inputs.empty()) return createStringError("no input files; --help lists the options");
  Inputs inputs{{}, line.inputs};
  for (const std::string &path : line.inputs) {
    const StringRef extension = sys::path::extension(path);
    if (is_contained({".o", ".obj", ".a", ".lib", ".so", ".lo"}, extension) ||
        path.find(".so.") != std::string::npos)
      continue;
    const std::string kind = line.value("x", extension.ltrim('.'));
    const auto language = StringSwitch<std::optional<Language>>(kind)
                              .Case("cu", Language::kCuda)
                              .Cases({"c", "i"}, Language::kC)
                              .Cases({"c++", "cc", "cpp", "cxx", "C", "ii"}, Language::kCxx)
                              .Default(std::nullopt);
    if (is_contained({"ptx", "cubin", "fatbin"}, kind))
      return createStringError("'" + path + "' cannot be linked: device code needs its source");
    if (!language) return createStringError("cannot tell what kind of file '" + path + "' is");
    inputs.sources.push_back({path, *language});
  }
  return inputs;
}

Error run_program(const Build &build, const std::string &program) {
  Words command{sys::path::has_parent_path(program) ? program : "./" + program};
  append_range(command, build.line.values("run-args"));
  return build.steps.run(command);
}

Error link_inputs(const Build &build, Inputs &inputs) {
  const CommandLine &line = build.line;
  for (const Source &source : inputs.sources) {
    const std::string object =
        build.steps.temporary(source.stem() + (build.steps.keeps_files() ? ".kept.o" : ".o"));
    if (Error error = compile(build, source, object)) return error;
    *find(inputs.for_linker, source.path) = object;
  }
  if (line.has("lib")) {
    if (line.has("device-link")) {
      const std::string object = build.steps.temporary("device-link.o");
      if (Error error = link_device_code(build, inputs.for_linker, object)) return error;
      inputs.for_linker.push_back(object);
    }
    return archive(build, inputs.for_linker, build.output_path("a.a"));
  }
  if (line.has("device-link"))
    return link_device_code(build, inputs.for_linker, build.output_path("a_dlink.o"));
  const std::string program = build.output_path("a.out");
  if (Error error = link_program(build, inputs.for_linker, program)) return error;
  return line.has("run") ? run_program(build, program) : Error::success();
}

Error run_phases(const Build &build) {
  const CommandLine &line = build.line;
  if (line.has("run") && line.inputs.size() == 1 && !sys::path::has_extension(line.inputs.front()))
    return run_program(build, line.inputs.front());
  Expected<Inputs> inputs = sort_inputs(line);
  if (!inputs) return inputs.takeError();
  const bool only_preprocesses = line.has("preprocess") || line.has("generate-dependencies") ||
                                 line.has("generate-nonsystem-dependencies");
  if (!only_preprocesses && !line.has("compile") && !line.has("device-c") && !line.has("device-w"))
    return link_inputs(build, *inputs);

  if (inputs->sources.size() > 1 && (line.has("output-file") || line.has("dependency-output")))
    return createStringError("-o and -MF take one source file, unless the command links");
  for (const Source &source : inputs->sources) {
    if (Error error = only_preprocesses
                          ? preprocess(build, source)
                          : compile(build, source, build.output_path(source.stem() + ".o")))
      return error;
  }
  return Error::success();
}

bool asks_for_device_file(const CommandLine &line) {
  return any_of(line.arguments, [](const Argument &argument) {
    return argument.option->effect == Effect::kDeviceFile;
  });
}

Error run(ArrayRef<const char *> words) {
  Expected<CommandLine> line = parse_command_line(words.drop_front());
  if (!line) return line.takeError();
  if (line->has("help")) {
    print_help();
    return Error::success();
  }
  Expected<Toolkit> toolkit = find_toolkit();
  if (!toolkit) return toolkit.takeError();
  Steps steps(*line);
  // Such a file is loaded through the Driver API, and has no host half that could serve calls.
  if (asks_for_device_file(*line)) {
    line->for_nvcc.insert(line->for_nvcc.begin(), toolkit->tool("nvcc"));
    return steps.run(line->for_nvcc);
  }
  if (Error error = check_options(*line)) return error;
  if (line->has("version")) {
    // Builds find the toolkit's release by its line, and CMake knows nvcc by the first.
    outs() << "hostrpc-nvcc, in place of nvcc: NVIDIA (R) Cuda compiler driver\n"
           << toolkit->banner;
    return Error::success();
  }
  if (line->has("list-gpu-arch") || line->has("list-gpu-code"))
    return list_architectures(*line, *toolkit);

  Expected<Architectures> architectures = choose_architectures(*line, *toolkit);
  if (!architectures) return architectures.takeError();
  toolkit->list_settings(steps);
  // CMake takes its default architectures from these words.
  for (const unsigned number : architectures->numbers())
    steps.list("ARCHITECTURE=-arch compute_" + Twine(number));
  if (Error error = steps.make_folder()) return error;
  return run_phases({*line, *toolkit, *architectures, HostCompiler(*line), steps,
                     folder_above_program(words.front(), 2)});
}

}  // namespace
}  // namespace hostrpc::driver::nvcc

int main(int argc, const char **argv) {
  using hostrpc::driver::nvcc::ToolFailure;
  int status = 0;
  llvm::handleAllErrors(
      hostrpc::driver::nvcc::run({argv, argv + argc}),
      [&](const ToolFailure &failure) { status = failure.status; },
      [&](const llvm::ErrorInfoBase &error) {
        llvm::errs() << "hostrpc-nvcc: error: " << error.message() << "\n";
        status = 1;
      });
  return status;
}
