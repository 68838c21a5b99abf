#include "compiler/link/inputs/tools.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/raw_ostream.h>

namespace hostrpc::link {

using namespace llvm;

Error run_tool(const Options &options, const std::string &program, ArrayRef<std::string> arguments,
               StringRef log) {
  SmallVector<StringRef> command{program};
  append_range(command, arguments);
  if (options.verbose) errs() << " " << join(command, " ") << "\n";

  const std::string response_file = "@" + options.work_file("arguments");
  if (!sys::commandLineFitsWithinSystemLimits(program, command)) {
    std::string text;
    raw_string_ostream stream(text);
    for (const std::string &argument : arguments) {
      sys::printArg(stream, argument, true);
      stream << "\n";
    }
    if (Error error = write_file(response_file.substr(1), text)) return error;
    command = {program, response_file};
  }

  // A redirection does not truncate.
  if (!log.empty()) std::ignore = sys::fs::remove(log);
  std::string failure;
  const std::optional<StringRef> errors = log.empty() ? std::nullopt : std::optional(log);
  const int status = sys::ExecuteAndWait(program, command, std::nullopt,
                                         {std::nullopt, std::nullopt, errors}, 0, 0, &failure);
  if (status == 0) return Error::success();
  return createStringError(sys::path::filename(program) + " failed" +
                           (failure.empty() ? "" : ": " + failure));
}

std::string read_log(StringRef log) {
  const auto text = MemoryBuffer::getFile(log);
  return text ? (*text)->getBuffer().str() : "";
}

Error write_file(StringRef path, StringRef contents) {
  return writeToOutput(path, [&](raw_ostream &out) {
    out << contents;
    return Error::success();
  });
}

}  // namespace hostrpc::link
