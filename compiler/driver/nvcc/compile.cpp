// One source file: a .cu file goes to hostrpc-c++, and any other to the host compiler.
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MD5.h>
#include <llvm/Support/Path.h>

#include "compiler/driver/nvcc/build.h"
#include "compiler/driver/nvcc/dialect.h"

namespace hostrpc::driver::nvcc {

using namespace llvm;

namespace {

struct Renaming {
  StringRef name;
  StringRef prefix;  // Goes before the value.
};

Words renamed(const CommandLine &line, ArrayRef<Renaming> renamings) {
  Words words;
  for (const auto &[option, value] : line.arguments) {
    const Renaming *found =
        find_if(renamings, [&](const Renaming &row) { return row.name == option->name; });
    if (found != renamings.end()) words.push_back(found->prefix.str() + value);
  }
  return words;
}

Words preprocessor_options(const CommandLine &line) {
  return renamed(line, {{"define-macro", "-D"},
                        {"undefine-macro", "-U"},
                        {"include-path", "-I"},
                        {"system-include", "-isystem"},
                        {"pre-include", "-include"}});
}

Words language_options(const CommandLine &line) {
  return renamed(line, {{"std", "-std="},
                        {"ftemplate-depth", "-ftemplate-depth="},
                        {"ftemplate-backtrace-limit", "-ftemplate-backtrace-limit="},
                        {"no-exceptions", "-fno-exceptions"},
                        {"Wreorder", "-Wreorder"}});
}

Words diagnostic_options(const CommandLine &line) {
  Words options = renamed(line, {{"disable-warnings", "-w"},
                                 {"Wno-deprecated-declarations", "-Wno-deprecated-declarations"}});
  // The other kinds are of warnings that only nvcc gives.
  for (const std::string &kind : line.values("Werror")) {
    if (kind == "all-warnings") options.emplace_back("-Werror");
    if (kind == "reorder" || kind == "deprecated-declarations")
      options.push_back("-Werror=" + kind);
  }
  return options;
}

bool is_relocatable(const CommandLine &line) {
  return line.has("device-c") ||
         (!line.has("device-w") && line.truth("relocatable-device-code", false));
}

Dialect dialect_of(const Build &build) {
  const CommandLine &line = build.line;
  const bool is_fast = line.has("use_fast_math");
  Dialect dialect;
  dialect.major = build.toolkit.version.getMajor();
  dialect.minor = build.toolkit.version.getMinor().value_or(0);
  dialect.build = build.toolkit.version.getSubminor().value_or(0);
  for (const unsigned number : build.architectures.numbers())
    dialect.arch_list.push_back(number * 10);
  dialect.is_relocatable = is_relocatable(line);
  dialect.has_extended_lambda = line.has("extended-lambda") || line.has("expt-extended-lambda");
  dialect.has_relaxed_constexpr = line.has("expt-relaxed-constexpr");
  dialect.has_device_debug = line.has("device-debug");
  dialect.streams_are_per_thread = line.value("default-stream") == "per-thread";
  dialect.uses_fast_math = is_fast;
  dialect.flushes_denormals = line.truth("ftz", is_fast);
  dialect.divides_precisely = line.truth("prec-div", !is_fast);
  dialect.takes_roots_precisely = line.truth("prec-sqrt", !is_fast);
  dialect.fuses_multiply_add = line.truth("fmad", true);
  return dialect;
}

// -O and -g are for the host. Device code is optimised unless it is to be debugged.
Words device_options(const CommandLine &line) {
  const bool is_debugged = line.has("device-debug") && !line.has("dopt");
  Words options{"-Xarch_device", is_debugged ? "-O0" : "-O3"};
  if (is_debugged) {
    append_values(options, "-Xarch_device", "-g");
  } else if (line.has("device-debug") || line.has("generate-line-info")) {
    append_values(options, "-Xarch_device", "-gline-directives-only");
  }
  if (line.has("optimization-info")) append_values(options, "-Xarch_device", "-Rpass=inline");
  if (line.truth("brief-diagnostics", false)) options.emplace_back("-fno-caret-diagnostics");
  for (const std::string &option : ptxas_options(line))
    append_values(options, "-Xcuda-ptxas", option);
  return options;
}

// clang would make its id from the command line, which has the names of temporary files.
std::string file_id(const CommandLine &line, const Source &source) {
  std::string key = source.path;
  for (const auto &[option, value] : line.arguments) key += " " + option->name.str() + value;
  return "-cuid=" + utohexstr(MD5Hash(key));
}

Expected<Words> cuda_command(const Build &build, const Source &source) {
  const CommandLine &line = build.line;
  Expected<Words> for_host = translate_host_options(host_options(line));
  if (!for_host) return for_host.takeError();
  Expected<Words> headers = build.host.header_options();
  if (!headers) return headers.takeError();
  Words command = build.clang_command();
  // The device link reports for a file that stands alone.
  if (!is_relocatable(line)) erase(command, "-Rpass=host-rpc");
  for (const Words &options :
       {build.architectures.compile_options(), dialect_arguments(dialect_of(build)), *for_host,
        device_options(line), language_options(line), diagnostic_options(line),
        preprocessor_options(line), *headers})
    append_range(command, options);
  append_values(command, file_id(line, source), "-x", "cuda", source.path);
  return command;
}

Words host_command(const Build &build, const Source &source) {
  const bool is_c = source.language == Language::kC;
  Words command{build.host.compiler};
  for (const Words &options :
       {host_file_macros(dialect_of(build)), host_options(build.line),
        is_c ? Words() : language_options(build.line), diagnostic_options(build.line),
        preprocessor_options(build.line), build.toolkit.include_options()})
    append_range(command, options);
  append_values(command, "-idirafter", build.prefix + "/include", "-x", is_c ? "c" : "c++",
                source.path);
  return command;
}

Expected<Words> command_for(const Build &build, const Source &source) {
  if (source.language == Language::kCuda) return cuda_command(build, source);
  return host_command(build, source);
}

}  // namespace

std::string Source::stem() const { return sys::path::stem(path).str(); }

Words host_options(const CommandLine &line) {
  Words options = line.values("compiler-options");
  append_range(options, renamed(line, {{"optimize", "-O"},
                                       {"debug", "-g"},
                                       {"profile", "-pg"},
                                       {"frandom-seed", "-frandom-seed="}}));
  return options;
}

Words ptxas_options(const CommandLine &line) {
  return renamed(line, {{"ptxas-options", ""},
                        {"maxrregcount", "--maxrregcount="},
                        {"resource-usage", "--verbose"},
                        {"disable-warnings", "--disable-warnings"}});
}

Error compile(const Build &build, const Source &source, const std::string &object) {
  Expected<Words> command = command_for(build, source);
  if (!command) return command.takeError();
  const Dependencies dependencies(build, source);
  append_range(*command, dependencies.compiler_options());
  const bool stands_alone = source.language == Language::kCuda && !is_relocatable(build.line);
  const std::string compiled =
      stands_alone ? build.steps.temporary(source.stem() + ".unlinked.o") : object;
  append_values(*command, "-c", "-o", compiled);
  if (Error error = build.steps.run(*command)) return error;
  if (Error error = dependencies.write(false)) return error;
  return stands_alone ? link_alone(build, source, compiled, object) : Error::success();
}

Error preprocess(const Build &build, const Source &source) {
  Expected<Words> command = command_for(build, source);
  if (!command) return command.takeError();
  const Dependencies dependencies(build, source);
  append_range(*command, dependencies.compiler_options());
  const auto run = [&](StringRef side, const std::string &output) {
    Words whole = *command;
    if (source.language == Language::kCuda) whole.push_back(side.str());
    append_values(whole, "-E", "-o", output);
    return build.steps.run(whole);
  };
  // As with nvcc, the text is the device's, for the first architecture.
  erase_if(*command, [](StringRef word) { return word.starts_with("--offload-arch="); });
  if (source.language == Language::kCuda)
    command->push_back("--offload-arch=" + build.architectures.compiled.begin()->first);
  if (!dependencies.are_wanted())
    return run("--cuda-device-only", build.line.value("output-file", "-"));

  const std::string text = build.steps.temporary(source.stem() + ".ii");
  if (Error error = run("--cuda-host-only", text)) return error;
  if (source.language == Language::kCuda) {
    if (Error error = run("--cuda-device-only", text)) return error;
  }
  return dependencies.write(true);
}

}  // namespace hostrpc::driver::nvcc
