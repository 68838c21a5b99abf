// Every option of nvcc's, and what hostrpc-nvcc does with it.
#pragma once

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

namespace hostrpc::driver::nvcc {

enum class Takes : uint8_t { kNothing, kValue, kList };

enum class Effect : uint8_t {
  kHandled,
  kIgnored,     // The program is the same without it.
  kDeviceFile,  // Asks for a file of device code alone, which is left to nvcc.
  kRefused,
};

struct Option {
  llvm::StringRef name;        // After two hyphens.
  llvm::StringRef short_name;  // After one.
  Takes takes;
  Effect effect;
  llvm::StringRef detail = "";  // The values that it allows, with bars; or why it is refused.
};

namespace table {

using enum Takes;
using enum Effect;

constexpr llvm::StringLiteral kTruth = "true|false";
constexpr llvm::StringLiteral kOtherSystem = "it is for another system";
constexpr llvm::StringLiteral kNoTimes = "no such times are recorded";
constexpr llvm::StringLiteral kToolkit = "the toolkit's folders are found from CUDA_PATH";
constexpr llvm::StringLiteral kNotInstrumented = "device code cannot be instrumented in that way";

constexpr Option kOptions[] = {
    // Phases
    {"cuda", "cuda", kNothing, kRefused, "clang makes no C++ source from a .cu file"},
    {"cubin", "cubin", kNothing, kDeviceFile},
    {"fatbin", "fatbin", kNothing, kDeviceFile},
    {"ptx", "ptx", kNothing, kDeviceFile},
    {"optix-ir", "optix-ir", kNothing, kDeviceFile},
    {"ltoir", "ltoir", kNothing, kDeviceFile},
    {"preprocess", "E", kNothing, kHandled},
    {"generate-dependencies", "M", kNothing, kHandled},
    {"generate-nonsystem-dependencies", "MM", kNothing, kHandled},
    {"generate-dependencies-with-compile", "MD", kNothing, kHandled},
    {"generate-nonsystem-dependencies-with-compile", "MMD", kNothing, kHandled},
    {"dependency-output", "MF", kValue, kHandled},
    {"dependency-target-name", "MT", kValue, kHandled},
    {"generate-dependency-targets", "MP", kNothing, kHandled},
    {"compile", "c", kNothing, kHandled},
    {"device-c", "dc", kNothing, kHandled},
    {"device-w", "dw", kNothing, kHandled},
    {"device-link", "dlink", kNothing, kHandled},
    {"link", "link", kNothing, kHandled},
    {"lib", "lib", kNothing, kHandled},
    {"run", "run", kNothing, kHandled},
    {"run-args", "run-args", kList, kHandled},
    {"relocatable-link", "r", kNothing, kHandled},
    {"no-device-link", "nodlink", kNothing, kHandled},

    // Files and paths
    {"output-file", "o", kValue, kHandled},
    {"output-directory", "odir", kValue, kHandled},
    {"pre-include", "include", kList, kHandled},
    {"objdir-as-tempdir", "objtemp", kNothing, kIgnored},
    {"library", "l", kList, kHandled},
    {"define-macro", "D", kList, kHandled},
    {"undefine-macro", "U", kList, kHandled},
    {"include-path", "I", kList, kHandled},
    {"system-include", "isystem", kList, kHandled},
    {"library-path", "L", kList, kHandled},
    {"compiler-bindir", "ccbin", kValue, kHandled},
    {"allow-unsupported-compiler", "allow-unsupported-compiler", kNothing, kIgnored},
    {"archiver-binary", "arbin", kValue, kHandled},
    {"cudart", "cudart", kValue, kHandled, "none|shared|static"},
    {"cudadevrt", "cudadevrt", kValue, kHandled, "none|static"},
    {"libdevice-directory", "ldir", kValue, kRefused, kToolkit},
    {"target-directory", "target-dir", kValue, kRefused, kToolkit},
    {"dont-use-profile", "noprof", kNothing, kRefused, kToolkit},
    {"options-file", "optf", kList, kHandled},

    // The compiler and the linker
    {"profile", "pg", kNothing, kHandled},
    {"debug", "g", kNothing, kHandled},
    {"device-debug", "G", kNothing, kHandled},
    {"generate-line-info", "lineinfo", kNothing, kHandled},
    {"optimization-info", "opt-info", kList, kHandled, "inline"},
    {"optimize", "O", kValue, kHandled},
    {"Ofast-compile", "Ofc", kValue, kIgnored, "0|min|mid|max"},
    {"dopt", "dopt", kValue, kHandled, "on"},
    {"dlink-time-opt", "dlto", kNothing, kIgnored},
    {"lto", "lto", kNothing, kIgnored},
    {"gen-opt-lto", "gen-opt-lto", kNothing, kIgnored},
    {"ftemplate-backtrace-limit", "ftemplate-backtrace-limit", kValue, kHandled},
    {"ftemplate-depth", "ftemplate-depth", kValue, kHandled},
    {"frandom-seed", "frandom-seed", kValue, kHandled},
    {"no-exceptions", "noeh", kNothing, kHandled},
    {"shared", "shared", kNothing, kHandled},
    {"x", "x", kValue, kHandled, "c|c++|cu"},
    {"std", "std", kValue, kHandled, "c++03|c++11|c++14|c++17|c++20|c++23"},
    {"no-host-device-initializer-list", "nohdinitlist", kNothing, kIgnored},
    {"no-host-device-move-forward", "nohdmoveforward", kNothing, kIgnored},
    {"expt-relaxed-constexpr", "expt-relaxed-constexpr", kNothing, kHandled},
    {"extended-lambda", "extended-lambda", kNothing, kHandled},
    {"expt-extended-lambda", "expt-extended-lambda", kNothing, kHandled},
    {"machine", "m", kValue, kIgnored, "64"},
    {"m64", "m64", kNothing, kIgnored},
    {"static-global-template-stub", "static-global-template-stub", kValue, kIgnored, kTruth},
    {"device-entity-has-hidden-visibility", "device-entity-has-hidden-visibility", kValue, kIgnored,
     kTruth},
    {"host-linker-script", "hls", kValue, kRefused, "device code needs no linker script"},
    {"augment-host-linker-script", "aug-hls", kNothing, kRefused,
     "device code needs no linker script"},

    // Options for other tools
    {"compiler-options", "Xcompiler", kList, kHandled},
    {"linker-options", "Xlinker", kList, kHandled},
    {"archive-options", "Xarchive", kList, kHandled},
    {"ptxas-options", "Xptxas", kList, kHandled},
    {"nvlink-options", "Xnvlink", kList, kIgnored},
    {"forward-unknown-to-host-compiler", "forward-unknown-to-host-compiler", kNothing, kHandled},
    {"forward-unknown-to-host-linker", "forward-unknown-to-host-linker", kNothing, kHandled},
    {"forward-unknown-opts", "forward-unknown-opts", kNothing, kHandled},

    // The driver itself
    {"dryrun", "dryrun", kNothing, kHandled},
    {"verbose", "v", kNothing, kHandled},
    {"threads", "t", kValue, kIgnored},
    {"jobserver", "jobserver", kNothing, kIgnored},
    {"split-compile", "split-compile", kValue, kIgnored},
    {"split-compile-extended", "split-compile-extended", kValue, kIgnored},
    {"fdevice-syntax-only", "fdevice-syntax-only", kNothing, kIgnored},
    {"fdevice-time-trace", "fdevice-time-trace", kValue, kRefused, kNoTimes},
    {"time", "time", kValue, kRefused, kNoTimes},
    {"keep", "keep", kNothing, kHandled},
    {"keep-dir", "keep-dir", kValue, kHandled},
    {"save-temps", "save-temps", kNothing, kHandled},
    {"clean-targets", "clean", kNothing, kRefused, "delete the files with rm"},
    {"list-gpu-code", "code-ls", kNothing, kHandled},
    {"list-gpu-arch", "arch-ls", kNothing, kHandled},
    {"help", "h", kNothing, kHandled},
    {"version", "V", kNothing, kHandled},
    {"use-local-env", "use-local-env", kNothing, kIgnored},
    {"force-cl-env-setup", "force-cl-env-setup", kNothing, kIgnored},
    {"input-drive-prefix", "idp", kValue, kIgnored},
    {"dependency-drive-prefix", "ddp", kValue, kIgnored},
    {"drive-prefix", "dp", kValue, kIgnored},
    {"no-align-double", "no-align-double", kNothing, kIgnored},
    {"qpp-config", "qpp-config", kValue, kRefused, kOtherSystem},

    // Device code
    {"gpu-architecture", "arch", kValue, kHandled},
    {"gpu-code", "code", kList, kHandled},
    {"generate-code", "gencode", kValue, kHandled},
    {"relocatable-device-code", "rdc", kValue, kHandled, kTruth},
    {"entries", "e", kList, kIgnored},
    {"maxrregcount", "maxrregcount", kValue, kHandled},
    {"use_fast_math", "use_fast_math", kNothing, kHandled},
    {"ftz", "ftz", kValue, kHandled, kTruth},
    {"prec-div", "prec-div", kValue, kHandled, kTruth},
    {"prec-sqrt", "prec-sqrt", kValue, kHandled, kTruth},
    {"fmad", "fmad", kValue, kHandled, kTruth},
    {"extra-device-vectorization", "extra-device-vectorization", kNothing, kIgnored},
    {"default-stream", "default-stream", kValue, kHandled, "legacy|null|per-thread"},
    {"keep-device-functions", "keep-device-functions", kNothing, kIgnored},
    {"source-in-ptx", "src-in-ptx", kNothing, kIgnored},
    {"restrict", "restrict", kNothing, kIgnored},
    {"resource-usage", "res-usage", kNothing, kHandled},
    {"extensible-whole-program", "ewp", kNothing, kIgnored},
    {"no-compress", "no-compress", kNothing, kIgnored},
    {"compress-mode", "compress-mode", kValue, kIgnored},
    {"jump-table-density", "jtd", kValue, kIgnored},
    {"relocatable-ptx", "reloc-ptx", kNothing, kIgnored},
    {"compile-as-tools-patch", "astoolspatch", kNothing, kRefused, kNotInstrumented},
    {"device-stack-protector", "device-stack-protector", kValue, kHandled, "false"},
    {"sanitize", "sanitize", kValue, kRefused, kNotInstrumented},

    // Diagnostics. Those that go by number are of nvcc's own front end.
    {"disable-warnings", "w", kNothing, kHandled},
    {"Werror", "Werror", kList, kHandled,
     "all-warnings|cross-execution-space-call|default-stream-launch|deprecated-declarations|"
     "ext-lambda-captures-this|missing-launch-bounds|reorder"},
    {"Wreorder", "Wreorder", kNothing, kHandled},
    {"Wno-deprecated-declarations", "Wno-deprecated-declarations", kNothing, kHandled},
    {"Wno-deprecated-gpu-targets", "Wno-deprecated-gpu-targets", kNothing, kHandled},
    {"Wdefault-stream-launch", "Wdefault-stream-launch", kNothing, kIgnored},
    {"Wmissing-launch-bounds", "Wmissing-launch-bounds", kNothing, kIgnored},
    {"Wext-lambda-captures-this", "Wext-lambda-captures-this", kNothing, kIgnored},
    {"brief-diagnostics", "brief-diag", kValue, kHandled, kTruth},
    {"display-error-number", "err-no", kNothing, kIgnored},
    {"no-display-error-number", "no-err-no", kNothing, kIgnored},
    {"diag-error", "diag-error", kList, kIgnored},
    {"diag-suppress", "diag-suppress", kList, kIgnored},
    {"diag-warn", "diag-warn", kList, kIgnored},
    // These are not in nvcc's help, and yet in many builds.
    {"cudafe-options", "Xcudafe", kList, kIgnored},
    {"fatbin-options", "Xfatbin", kList, kIgnored},
};

}  // namespace table

// `spelling` has its hyphens, and no value. Null if nvcc has no such option.
inline const Option *find_option(llvm::StringRef spelling) {
  const bool is_long = spelling.consume_front("--");
  if (!is_long && !spelling.consume_front("-")) return nullptr;
  const Option *found = llvm::find_if(table::kOptions, [&](const Option &option) {
    return spelling == (is_long ? option.name : option.short_name);
  });
  return found != std::end(table::kOptions) ? found : nullptr;
}

}  // namespace hostrpc::driver::nvcc
