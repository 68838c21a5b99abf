// Runs the tools of one command, and keeps the files that pass between them.
#pragma once

#include "compiler/driver/nvcc/command_line.h"

namespace hostrpc::driver::nvcc {

// A tool has failed, and has said why.
class ToolFailure : public llvm::ErrorInfo<ToolFailure> {
 public:
  explicit ToolFailure(int status) : status(status) {}
  void log(llvm::raw_ostream &out) const override { out << "a tool ended with status " << status; }
  std::error_code convertToErrorCode() const override { return llvm::inconvertibleErrorCode(); }

  static inline char ID;  // NOLINT(readability-identifier-naming): LLVM's name.
  int status;
};

class Steps {
 public:
  explicit Steps(const CommandLine &line);
  Steps(const Steps &) = delete;
  Steps &operator=(const Steps &) = delete;
  ~Steps();

  llvm::Error make_folder();
  // A new path, which ends in `name`.
  std::string temporary(const llvm::Twine &name);

  bool is_dry() const { return is_dry_; }
  bool keeps_files() const { return keeps_files_; }
  // Prints a line of the listing that --verbose and --dryrun ask for.
  void list(const llvm::Twine &text) const;
  llvm::Error run(const Words &command);

 private:
  bool is_dry_;
  bool lists_;
  bool keeps_files_;
  std::string folder_;
  bool owns_folder_ = false;
  Words taken_;
};

// With the quotes that a shell would need.
std::string as_listed(llvm::ArrayRef<std::string> words);

// All that a command prints, on either stream and in English. It runs also under --dryrun.
llvm::Expected<std::string> output_of(const Words &command);

}  // namespace hostrpc::driver::nvcc
