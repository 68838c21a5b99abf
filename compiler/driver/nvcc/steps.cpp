#include "compiler/driver/nvcc/steps.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/Signals.h>
#include <unistd.h>

namespace hostrpc::driver::nvcc {

using namespace llvm;

namespace {

Error execute(const Words &command, ArrayRef<std::optional<StringRef>> redirections = {},
              std::optional<ArrayRef<StringRef>> environment = std::nullopt) {
  const ErrorOr<std::string> program = sys::findProgramByName(command.front());
  std::string failure = "it is not on the PATH";
  const int status = program ? sys::ExecuteAndWait(*program, to_vector_of<StringRef>(command),
                                                   environment, redirections, 0, 0, &failure)
                             : -1;
  if (status < 0) return createStringError("running " + command.front() + " failed: " + failure);
  return status == 0 ? Error::success() : make_error<ToolFailure>(status);
}

}  // namespace

std::string as_listed(ArrayRef<std::string> words) {
  std::string text;
  raw_string_ostream out(text);
  ListSeparator space(" ");
  for (const std::string &word : words) sys::printArg(out << space, word, word.empty());
  return text;
}

Steps::Steps(const CommandLine &line)
    : is_dry_(line.has("dryrun")),
      lists_(is_dry_ || line.has("verbose")),
      keeps_files_(line.has("keep") || line.has("save-temps")),
      folder_(line.value("keep-dir", ".")) {}

Steps::~Steps() {
  if (owns_folder_) std::ignore = sys::fs::remove_directories(folder_);
}

Error Steps::make_folder() {
  SmallString<128> folder(folder_);
  const std::error_code failure = keeps_files_
                                      ? sys::fs::create_directories(folder)
                                      : sys::fs::createUniqueDirectory("hostrpc-nvcc", folder);
  if (failure) return createFileError(folder, failure);
  folder_ = folder.str();
  owns_folder_ = !keeps_files_;
  return Error::success();
}

std::string Steps::temporary(const Twine &name) {
  std::string path = (folder_ + "/" + name).str();
  if (is_contained(taken_, path)) path = (folder_ + "/" + Twine(taken_.size()) + "-" + name).str();
  taken_.push_back(path);
  if (owns_folder_) sys::RemoveFileOnSignal(path);
  return path;
}

void Steps::list(const Twine &text) const {
  if (lists_) errs() << "#$ " + text.str() + "\n";
}

Error Steps::run(const Words &command) {
  list(as_listed(command));
  if (is_dry_) return Error::success();
  if (sys::commandLineFitsWithinSystemLimits(command.front(), to_vector_of<StringRef>(command)))
    return execute(command);
  const std::string file = temporary("arguments");
  if (Error error = writeToOutput(file, [&](raw_ostream &out) {
        for (const std::string &word : drop_begin(command)) sys::printArg(out << " ", word, true);
        return Error::success();
      }))
    return error;
  return execute({command.front(), "@" + file});
}

Expected<std::string> output_of(const Words &command) {
  SmallString<128> file;
  if (const std::error_code failure = sys::fs::createTemporaryFile("hostrpc-nvcc", "txt", file))
    return errorCodeToError(failure);
  const FileRemover remover(file);
  SmallVector<StringRef> environment{"LC_ALL=C"};
  for (char **entry = environ; *entry != nullptr; ++entry) {
    if (!StringRef(*entry).starts_with("LC_ALL=")) environment.push_back(*entry);
  }
  Error error = execute(command, {"", file.str(), file.str()}, environment);
  const auto contents = MemoryBuffer::getFile(file);
  std::string text = contents ? (*contents)->getBuffer().str() : "";
  if (!error) return text;
  if (!error.isA<ToolFailure>()) return error;
  consumeError(std::move(error));
  return createStringError(as_listed(command) + " failed: " + StringRef(text).trim());
}

}  // namespace hostrpc::driver::nvcc
