#include "compiler/driver/command_line.h"

#include <clang/Options/Options.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Option/Arg.h>
#include <llvm/Option/ArgList.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Regex.h>

#include "compiler/common/installation.h"
#include "compiler/driver/nvcc/options.h"

namespace hostrpc::driver {

using namespace llvm;
using namespace clang::options;

namespace {

// clang reads most of these as a shorter option with a value, and then complains of something else.
bool is_only_nvccs(StringRef word, const opt::Arg *for_clang) {
  const StringRef name = word.split('=').first;
  // clang has the first three for other systems. Any other -l or -W may be meant as it reads it.
  if (is_contained({"-arch", "-G", "-Xcompiler", "-lineinfo"}, name)) return true;
  if (name.starts_with("-l") || name.starts_with("-W") || nvcc::find_option(name) == nullptr)
    return false;
  if (for_clang == nullptr) return false;
  const opt::Arg &spelled = for_clang->getAlias() != nullptr ? *for_clang->getAlias() : *for_clang;
  return spelled.getOption().getID() == OPT_UNKNOWN || spelled.getSpelling().rtrim('=') != name;
}

// clang's own table says which arguments are options, what they are aliases of, and which of the
// following arguments are their values.
class Parser {
 public:
  explicit Parser(ArrayRef<const char *> arguments)
      : words_(arguments), list_(arguments.begin(), arguments.end()) {
    line_.toolkit = default_toolkit();
    line_.rocm = default_rocm();
  }

  Expected<CommandLine> parse() {
    for (unsigned next = 0; next < words_.size();) {
      const unsigned first = next;
      const StringRef word = words_[first];
      if (word == "--main-on-device" || word.starts_with("--hostrpc-")) {
        if (!take_ours(words_[next++])) return createStringError("unknown option '" + word + "'");
        continue;
      }
      const std::unique_ptr<opt::Arg> argument =
          clang::getDriverOptTable().ParseOneArg(list_, next, opt::Visibility(ClangOption));
      if (is_only_nvccs(word, argument.get())) {
        return createStringError("'" + word +
                                 "' is an option of nvcc's; use hostrpc-nvcc, which takes those");
      }
      // clang would take the first of the arguments that we add for the value.
      if (!argument) return createStringError("'" + word + "' needs a value");
      const unsigned id = argument->getOption().getID();
      if (id == OPT_fcuda_short_ptr || id == OPT_hipstdpar)
        return createStringError(word + " is not supported");
      if (id == OPT_INPUT || id == OPT__DASH_DASH) {
        for (const StringRef file : argument->getValues()) add_input(file);
      } else if (!take_over(*argument, word)) {
        const Role role = note(*argument);
        for (const char *text : words_.slice(first, next - first))
          line_.for_clang.push_back({text, role});
      }
    }
    line_.toolkit = StringRef(line_.toolkit).rtrim('/').str();
    line_.rocm = StringRef(line_.rocm).rtrim('/').str();
    return std::move(line_);
  }

 private:
  bool take_ours(StringRef word) {
    if (word == "--main-on-device") {
      line_.is_whole_program = true;
    } else if (word.consume_front("--hostrpc-forward-only=")) {
      line_.forward_only.push_back(word.str());
    } else if (word.consume_front("--hostrpc-contracts=")) {
      line_.contract_files.push_back(word.str());
    } else {
      word.consume_front("--hostrpc-");
      line_.link_options.push_back(word.str());
      // The rest are how hostrpc-nvcc asks for self-contained objects.
      return is_contained({"always-wait", "count-bus", "hostile", "keep=", "device-link",
                           "whole-object", "for-library", "fallback-arch=", "machine-code="},
                          word.contains('=') ? word.take_front(word.find('=') + 1) : word);
    }
    return true;
  }

  // Takes the options that the driver handles in clang's place, or passes on in a form of its own.
  bool take_over(const opt::Arg &option, StringRef word) {
    const std::string value = word.split('=').second.str();
    const auto add_each = [&](std::vector<std::string> &list) {
      for (const StringRef item : split(value, ',')) list.push_back(item.str());
    };
    switch (option.getOption().getID()) {
      case OPT_offload_arch_EQ: add_each(line_.archs); break;
      case OPT_offload_targets_EQ: add_each(line_.openmp_targets); break;
      case OPT_cuda_path_EQ: line_.toolkit = value; break;
      case OPT_rocm_path_EQ: std::tie(line_.rocm, line_.names_rocm) = std::pair(value, true); break;
      case OPT_rocm_device_lib_path_EQ:
      case OPT_hip_device_lib_EQ: line_.device_library_options.push_back(word.str()); break;
      case OPT_cuda_include_ptx_EQ: line_.link_options.push_back("ptx=" + value); break;
      case OPT_no_cuda_include_ptx_EQ: line_.link_options.push_back("no-ptx=" + value); break;
      case OPT_fgpu_rdc: line_.is_relocatable = true; break;
      case OPT_fno_gpu_rdc: line_.is_relocatable = false; break;
      case OPT_Xcuda_ptxas: line_.ptxas_options.emplace_back(option.getValue()); break;
      default: return false;
    }
    return true;
  }

  // Notes what the driver has to know of an option that goes to clang.
  Role note(const opt::Arg &option) {
    const unsigned id = option.getOption().getID();
    const StringRef value = option.getNumValues() != 0 ? option.getValue() : "";
    switch (id) {
      case OPT_c:
      case OPT_S:
      case OPT_E:
      case OPT_M:
      case OPT_MM:
      case OPT_fsyntax_only: return Role::kStopsBeforeLink;
      case OPT_o: return Role::kOutput;
      case OPT_x: language_ = value; return Role::kLanguage;
      case OPT_std_EQ: return value.contains("++") ? Role::kCxxStandard : Role::kOther;
      case OPT_w: line_.link_options.emplace_back("no-notes"); break;
      case OPT_help: line_.wants_help = true; break;
      case OPT__version: line_.wants_version = true; break;
      case OPT_fopenmp:
      case OPT_fopenmp_EQ:
      case OPT_fno_openmp: line_.has_openmp = id != OPT_fno_openmp; break;
      case OPT_Rpass_EQ: line_.wants_remarks = Regex(value).match("host-rpc"); break;
      case OPT_R_Joined:
        if (value == "pass" || value == "no-pass") line_.wants_remarks = value == "pass";
        break;
      default: break;
    }
    return Role::kOther;
  }

  // A "--" is not passed on, as the driver adds options between and after the files.
  void add_input(StringRef file) {
    const auto is = [&](StringRef language, StringRef extension) {
      return language_ != "none" ? language_ == language : file.ends_with(extension);
    };
    line_.has_cuda_source |= is("cuda", ".cu");
    line_.has_hip_source |= is("hip", ".hip");
    const bool looks_like_option = file.starts_with("-") && file != "-";
    line_.for_clang.push_back({(looks_like_option ? "./" : "") + file.str(), role_of(file)});
  }

  Role role_of(StringRef file) const {
    if ((file != "-" || language_ == "none") && !sys::fs::is_regular_file(file))
      return Role::kOther;
    if (language_ != "none") return Role::kOtherSource;
    const StringRef extension = sys::path::extension(file);
    if (extension == ".c") return Role::kCSource;
    return is_contained(
               {".cu", ".hip", ".cpp", ".cc", ".cxx", ".c++", ".C", ".i", ".ii", ".s", ".S"},
               extension)
               ? Role::kOtherSource
               : Role::kOtherFile;
  }

  ArrayRef<const char *> words_;
  opt::InputArgList list_;
  CommandLine line_;
  StringRef language_ = "none";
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

Error replace_native(std::vector<std::string> &archs, ArrayRef<std::string> installed) {
  if (installed.empty()) return createStringError("--offload-arch=native: no GPU found");
  erase(archs, "native");
  append_range(archs, installed);
  return Error::success();
}

Error check_architectures(const std::vector<std::string> &archs) {
  for (const std::string &arch : archs) {
    StringRef rest = arch;
    unsigned version = 0;
    if (arch == kCpuArch) {
      if (all_equal(archs)) continue;
      return createStringError("--offload-arch=cpu cannot be combined with a GPU architecture");
    }
    if (!rest.consume_front("sm_") || rest.consumeInteger(10, version) || version < kOldestGpu) {
      return createStringError("--offload-arch takes sm_70 or later, gfxNNN, native or cpu, not '" +
                               arch + "'");
    }
  }
  return Error::success();
}

}  // namespace hostrpc::driver
