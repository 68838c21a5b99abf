// Dependency files.
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

#include "compiler/driver/nvcc/build.h"

namespace hostrpc::driver::nvcc {

using namespace llvm;

namespace {

using Paths = SetVector<std::string, Words, StringSet<>>;

// The paths keep the compiler's escapes for Make.
Error read_list(const std::string &file, Paths &paths) {
  const auto contents = MemoryBuffer::getFile(file);
  if (!contents) return createFileError(file, contents.getError());
  const StringRef text = (*contents)->getBuffer().split(':').second;
  std::string path;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i).starts_with("\\ ")) {
      path += text.substr(i++, 2);
    } else if (!isSpace(text[i]) && !text.substr(i).starts_with("\\\n")) {
      path += text[i];
    } else if (!path.empty()) {
      paths.insert(std::exchange(path, ""));
    }
  }
  return Error::success();
}

}  // namespace

Dependencies::Dependencies(const Build &build, const Source &source)
    : build_(build),
      source_(source),
      lists_system_headers_(build.line.has("generate-dependencies") ||
                            build.line.has("generate-dependencies-with-compile")) {
  if (!lists_system_headers_ && !build.line.has("generate-nonsystem-dependencies") &&
      !build.line.has("generate-nonsystem-dependencies-with-compile"))
    return;
  host_list_ = build.steps.temporary(source.stem() + ".host.d");
  if (source.language == Language::kCuda)
    device_list_ = build.steps.temporary(source.stem() + ".device.d");
}

Words Dependencies::compiler_options() const {
  if (!are_wanted()) return {};
  Words options{lists_system_headers_ ? "-MD" : "-MMD", "-MT", "object", "-MF", host_list_};
  if (device_list_.empty()) return options;
  append_values(options, "-Xarch_device", "-Wp,-dependency-file," + device_list_);
  return options;
}

Error Dependencies::write(bool is_only_output) const {
  if (!are_wanted() || build_.steps.is_dry()) return Error::success();
  Paths paths;
  for (const std::string &list : {host_list_, device_list_}) {
    if (Error error = list.empty() ? Error::success() : read_list(list, paths)) return error;
  }

  const CommandLine &line = build_.line;
  const bool makes_object = line.has("compile") || line.has("device-c") || line.has("device-w");
  SmallString<128> object(line.value("output-directory"));
  sys::path::append(object, source_.stem() + ".o");
  if (!is_only_output && (makes_object || line.has("output-file")))
    object = build_.output_path(source_.stem() + ".o");
  const std::string target = line.value("dependency-target-name", object);
  sys::path::replace_extension(object, "d");
  const std::string file = line.value(
      "dependency-output", is_only_output ? line.value("output-file", "-") : object.str().str());
  return writeToOutput(file, [&](raw_ostream &out) {
    out << target << " : " << join(paths, " \\\n    ") << "\n";
    if (line.has("generate-dependency-targets")) {
      for (const std::string &path : drop_begin(paths)) out << "\n" << path << ":\n";
    }
    return Error::success();
  });
}

}  // namespace hostrpc::driver::nvcc
