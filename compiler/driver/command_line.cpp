#include "compiler/driver/command_line.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Regex.h>

#include "compiler/common/installation.h"

namespace hostrpc::driver {

using namespace llvm;

namespace {

// Options whose separate value could pass for an input file or for another option.
constexpr StringLiteral kTakeValue[] = {"-x",           "-o",
                                        "-MF",          "-MT",
                                        "-MQ",          "-MJ",
                                        "-T",           "-D",
                                        "-U",           "-u",
                                        "-z",           "-include",
                                        "-include-pch", "-imacros",
                                        "-ivfsoverlay", "-mllvm",
                                        "--config",     "--serialize-diagnostics",
                                        "-Xlinker",     "-Xclang",
                                        "-Xassembler",  "-Xpreprocessor"};

class Parser {
 public:
  explicit Parser(ArrayRef<const char *> arguments) : rest_(arguments) {
    line_.toolkit = default_toolkit();
    line_.rocm = default_rocm();
  }

  Expected<CommandLine> parse() {
    while (!rest_.empty()) {
      const StringRef argument = take();
      if (take_ours(argument)) continue;
      if (argument.starts_with("--hostrpc-"))
        return createStringError("unknown option '" + argument + "'");
      take_for_clang(argument);
      line_.has_cuda_source |= is_source(argument, "cuda", ".cu");
      line_.has_hip_source |= is_source(argument, "hip", ".hip");
      if (argument == "-fcuda-short-ptr" || argument == "--hipstdpar")
        return createStringError(argument + " is not supported");
      if (argument == "-fopenmp" || argument.starts_with("-fopenmp=")) line_.has_openmp = true;
      if (argument == "-fno-openmp") line_.has_openmp = false;
    }
    line_.toolkit = StringRef(line_.toolkit).rtrim('/').str();
    line_.rocm = StringRef(line_.rocm).rtrim('/').str();
    return std::move(line_);
  }

 private:
  StringRef take() { return rest_.empty() ? "" : rest_.consume_front(); }

  bool is_source(StringRef argument, StringRef language, StringRef extension) const {
    if (language_ != "none") return language_ == language;
    return !argument.starts_with("-") && argument.ends_with(extension);
  }

  bool take_ours(StringRef argument) {
    if (argument.consume_front("--offload-arch=") || argument.consume_front("--cuda-gpu-arch=")) {
      for (const StringRef arch : split(argument, ',')) line_.archs.push_back(arch.str());
    } else if (argument.consume_front("-fopenmp-targets=") ||
               argument.consume_front("--offload-targets=")) {
      for (const StringRef triple : split(argument, ','))
        line_.openmp_targets.push_back(triple.str());
    } else if (argument.consume_front("--cuda-path=")) {
      line_.toolkit = argument;
    } else if (argument.consume_front("--rocm-path=")) {
      line_.rocm = argument;
      line_.names_rocm = true;
    } else if (argument.starts_with("--rocm-device-lib-path=") ||
               argument.starts_with("--hip-device-lib")) {
      line_.device_library_options.push_back(argument.str());
    } else if (argument.consume_front("--hostrpc-forward-only=")) {
      line_.forward_only.push_back(argument.str());
    } else if (argument.consume_front("--hostrpc-contracts=")) {
      line_.contract_files.push_back(argument.str());
    } else if (argument == "--main-on-device") {
      line_.is_whole_program = true;
    } else if (argument == "--hostrpc-always-wait") {
      line_.link_options.emplace_back("always-wait");
    } else if (argument == "--hostrpc-count-bus") {
      line_.link_options.emplace_back("count-bus");
    } else if (argument == "--hostrpc-hostile") {
      line_.link_options.emplace_back("hostile");
    } else if (argument.consume_front("--hostrpc-keep=")) {
      line_.link_options.push_back("keep=" + argument.str());
    } else if (argument.consume_front("--cuda-include-ptx=")) {
      line_.link_options.push_back("ptx=" + argument.str());
    } else if (argument.consume_front("--no-cuda-include-ptx=")) {
      line_.link_options.push_back("no-ptx=" + argument.str());
    } else if (argument == "-Xcuda-ptxas") {
      line_.link_options.push_back("ptxas=" + take().str());
    } else {
      return false;
    }
    return true;
  }

  void take_for_clang(StringRef argument) {
    const Role role = role_of(argument);
    line_.for_clang.push_back({argument.str(), role});
    note_remarks(argument);
    line_.wants_help |= argument == "--help";
    line_.wants_version |= argument == "--version";
    if (argument.starts_with("-x")) language_ = argument.drop_front(2);
    if (!rest_.empty() &&
        (is_contained(kTakeValue, argument) || argument.starts_with("-Xopenmp-target") ||
         argument.starts_with("-Xoffload-") || argument.starts_with("-Xarch_"))) {
      line_.for_clang.push_back({take().str(), role});
      if (argument == "-x") language_ = line_.for_clang.back().text;
    }
  }

  void note_remarks(StringRef argument) {
    if (argument == "-Rpass" || argument == "-Rno-pass") line_.wants_remarks = argument == "-Rpass";
    if (argument.consume_front("-Rpass=")) line_.wants_remarks = Regex(argument).match("host-rpc");
  }

  Role role_of(StringRef argument) const {
    if (argument.starts_with("-o")) return Role::kOutput;
    if (argument.starts_with("-std=") && argument.contains("++")) return Role::kCxxStandard;
    if (is_contained({"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"}, argument)) {
      return Role::kStopsBeforeLink;
    }
    if (argument == "-" && language_ != "none") return Role::kOtherSource;
    if (argument.starts_with("-")) return Role::kOther;
    if (!sys::fs::is_regular_file(argument)) return Role::kOther;
    if (language_ != "none") return Role::kOtherSource;
    const StringRef extension = sys::path::extension(argument);
    if (extension == ".c") return Role::kCSource;
    return is_contained(
               {".cu", ".hip", ".cpp", ".cc", ".cxx", ".c++", ".C", ".i", ".ii", ".s", ".S"},
               extension)
               ? Role::kOtherSource
               : Role::kOtherFile;
  }

  ArrayRef<const char *> rest_;
  CommandLine line_;
  std::string language_ = "none";
};

}  // namespace

bool CommandLine::has(Role role) const {
  return any_of(for_clang, [&](const ClangArgument &argument) { return argument.role == role; });
}

Expected<CommandLine> parse_command_line(int argc, char **argv) {
  BumpPtrAllocator storage;
  SmallVector<const char *> arguments(argv + 1, argv + argc);
  cl::ExpansionContext expansion(storage, cl::TokenizeGNUCommandLine);
  if (Error error = expansion.expandResponseFiles(arguments)) return error;
  return Parser(arguments).parse();
}

Error check_architectures(const std::vector<std::string> &archs) {
  constexpr unsigned kOldest = 70;
  for (const std::string &arch : archs) {
    StringRef rest = arch;
    unsigned version = 0;
    if (arch == kCpuArch) {
      if (all_equal(archs)) continue;
      return createStringError("--offload-arch=cpu cannot be combined with a GPU architecture");
    }
    if (!rest.consume_front("sm_") || rest.consumeInteger(10, version) || version < kOldest) {
      return createStringError("--offload-arch takes sm_70 or later, gfxNNN, native or cpu, not '" +
                               arch + "'");
    }
  }
  return Error::success();
}

}  // namespace hostrpc::driver
