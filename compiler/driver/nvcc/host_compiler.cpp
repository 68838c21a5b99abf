#include "compiler/driver/nvcc/host_compiler.h"

#include <clang/Options/Options.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Option/Arg.h>
#include <llvm/Option/ArgList.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Regex.h>

namespace hostrpc::driver::nvcc {

using namespace llvm;
using namespace clang::options;

namespace {

// GCC's options that change only its optimisation or its messages. -Werror is among them because
// clang warns of other things, in code that the host compiler has accepted. Coverage and profiles
// have formats and runtimes of GCC's own.
bool is_left_out(StringRef option) {
  static const Regex left_out(
      "^(-Werror$|-?-coverage$|-f(profile-|test-coverage)|-pedantic-errors$|--param|-m(no-)?avx256-"
      "split|-f(no-)?(lto|fat-lto|"
      "use-linker-plugin|tree-|ipa-|loop-|graphite|sched|var-tracking|diagnostics-|opt-info|dump-|"
      "concepts|aggressive-loop|lifetime-dse|gnu-unique|vect-cost|devirtualize|max-errors))");
  return left_out.match(option);
}

// nvcc's device code does not depend on these, and clang's would.
bool is_for_host_only(const opt::Arg &argument, StringRef word) {
  static const Regex host_only(
      "^(-pg$|-f(no-)?(fast-math|unsafe-math|finite-math|associative-math|reciprocal-math|"
      "signed-zeros|trapping-math|rounding-math|math-errno|fp-|cx-|excess-precision|sanitize|"
      "stack-|cf-protection|instrument-|inline|unroll-|omit-frame|builtin|trapv|wrapv))");
  const opt::Option &option = argument.getOption();
  return option.matches(OPT_O_Group) || option.matches(OPT_g_Group) || host_only.match(word);
}

}  // namespace

HostCompiler::HostCompiler(const CommandLine &line)
    : compiler(line.value("compiler-bindir", sys::Process::GetEnv("NVCC_CCBIN").value_or("gcc"))) {
  erase(compiler, '"');
  if (sys::fs::is_directory(compiler)) compiler += "/gcc";
  linker = compiler;
  if (sys::path::filename(linker) == "gcc") linker.replace(linker.size() - 2, 2, "++");
}

Expected<Words> HostCompiler::header_options() const {
  Expected<std::string> text = output_of({compiler, "-x", "c++", "-E", "-v", "/dev/null"});
  if (!text) return text.takeError();
  Words options;
  SmallVector<StringRef> parts;
  if (Regex("(-isysroot|--sysroot=) ?([^ \n]+)").match(*text, &parts))
    options.push_back("--sysroot=" + parts[2].str());
  const StringRef list =
      StringRef(*text).split("<...> search starts here:\n").second.split("\nEnd of search").first;
  bool is_wrappers = true;
  for (StringRef folder : split(list, '\n')) {
    folder = folder.trim();
    is_wrappers &= !folder.contains("/c++/") && !folder.ends_with("/c++");
    if (is_wrappers && !folder.empty()) append_values(options, "-isystem", folder.str());
    if (folder.consume_back("/include") && sys::fs::exists(folder + "/crtbegin.o"))
      options.push_back("--gcc-install-dir=" + folder.str());
  }
  return options;
}

Expected<Words> translate_host_options(const Words &options) {
  const auto words = map_to_vector(options, std::mem_fn(&std::string::c_str));
  const opt::InputArgList list(words.begin(), words.end());
  Words translated{"-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument",
                   "-Wno-unused-command-line-argument"};
  for (unsigned next = 0; next < words.size();) {
    const unsigned first = next;
    const StringRef word = words[first];
    const auto argument =
        clang::getDriverOptTable().ParseOneArg(list, next, opt::Visibility(ClangOption));
    if (!argument) return createStringError("the host compiler's '" + word + "' needs a value");
    const opt::Option &option = argument->getOption();
    if (is_left_out(word) || option.hasFlag(LinkerInput) || option.matches(OPT_Link_Group) ||
        option.matches(OPT_fuse_ld_EQ) || option.matches(OPT_INPUT))
      continue;
    if (option.matches(OPT_UNKNOWN) || option.hasFlag(Unsupported)) {
      return createStringError("the host compiler's option '" + word +
                               "' is not supported for .cu files, which clang compiles");
    }
    if (option.matches(OPT_Ofast)) {
      append_values(translated, "-Xarch_host", "-O3", "-Xarch_host", "-ffast-math");
      continue;
    }
    if (is_for_host_only(*argument, word)) translated.emplace_back("-Xarch_host");
    append_range(translated, ArrayRef(words).slice(first, next - first));
  }
  return translated;
}

}  // namespace hostrpc::driver::nvcc
