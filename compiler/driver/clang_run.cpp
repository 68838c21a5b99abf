// Runs clang. As with nvcc, and unlike clang++, a .c file is C whichever driver is given it.
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/Program.h>
#include <unistd.h>

#include <cstring>
#include <list>

#include "compiler/driver/driver.h"

namespace hostrpc::driver {

using namespace llvm;

namespace {

using Command = std::vector<std::string>;

Command make_command(const std::string &clang, ArrayRef<ClangArgument> arguments,
                     const Command &added, ArrayRef<Role> left_out = {}) {
  Command command{clang};
  bool in_c = false;
  for (const auto &[text, role] : arguments) {
    if (is_contained(left_out, role)) continue;
    if (role == Role::kLanguage) in_c = false;
    const bool is_file = is_contained({Role::kCSource, Role::kOtherSource, Role::kOtherFile}, role);
    if (is_file && in_c != (role == Role::kCSource)) {
      in_c = !in_c;
      append_values(command, "-x", in_c ? "c" : "none");
    }
    command.push_back(text);
  }
  append_range(command, added);
  return command;
}

int run_and_wait(const Command &command) {
  const int status = sys::ExecuteAndWait(command[0], to_vector_of<StringRef>(command));
  return status < 0 ? 1 : status;
}

Error replace_process(Command command) {
  std::vector<char *> pointers;
  for (std::string &argument : command) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  execv(pointers[0], pointers.data());
  return createStringError("cannot run " + command[0] + ": " + std::strerror(errno));
}

// clang gives every file the same -std, and refuses a C++ one for C.
Expected<int> compile_c_apart(const std::string &clang, const CommandLine &line,
                              const Command &added) {
  std::vector<ClangArgument> remaining;
  std::list<FileRemover> objects;
  for (const ClangArgument &argument : line.for_clang) {
    if (argument.role != Role::kCSource) {
      remaining.push_back(argument);
      continue;
    }
    Command command =
        make_command(clang, line.for_clang, added,
                     {Role::kCSource, Role::kOtherSource, Role::kCxxStandard, Role::kOutput});
    // With no CUDA file beside it, clang would take an architecture for OpenMP's.
    if (line.has_cuda_source || line.has_hip_source)
      erase_if(command, [](StringRef option) { return option.starts_with("--offload-arch="); });
    append_values(command, "-Wno-unused-command-line-argument", "-x", "c", argument.text);
    if (!line.has(Role::kStopsBeforeLink)) {
      SmallString<128> object;
      if (const auto failure = sys::fs::createTemporaryFile("hostrpc", "o", object)) {
        return errorCodeToError(failure);
      }
      objects.emplace_back(object);
      append_values(command, "-c", "-o", object.str().str());
      remaining.push_back({object.str().str(), Role::kOtherFile});
    }
    if (const int status = run_and_wait(command)) return status;
  }
  return run_and_wait(make_command(clang, remaining, added));
}

}  // namespace

Expected<int> run_clang(const std::string &clang, const CommandLine &line, const Command &added) {
  if (!line.has(Role::kCSource) || !line.has(Role::kCxxStandard)) {
    return replace_process(make_command(clang, line.for_clang, added));
  }
  if (line.has(Role::kOtherSource)) return compile_c_apart(clang, line, added);
  return replace_process(make_command(clang, line.for_clang, added, {Role::kCxxStandard}));
}

}  // namespace hostrpc::driver
