// Errors of the device link, in the form that compilers print.
#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Instruction.h>
#include <llvm/Support/Error.h>

#include <set>
#include <string>

namespace hostrpc::pass {

// "file:line:column", or the function's name where the IR has no lines.
std::string source_location(const llvm::Instruction &instruction);
// That of the first instruction that uses `value`, or else the value's name.
std::string location_of_use(const llvm::Value &value);

bool is_in_cxx_library(const llvm::DILocation *place);
// The instruction's place, or the user's call where the C++ library's code has been inlined.
const llvm::DILocation *users_line(const llvm::Instruction &at);

class Diagnostics {
 public:
  void error(const llvm::Instruction &at, const llvm::Twine &message);
  // Reports at the first instruction that uses `value`.
  void error_at_use(const llvm::Value &value, const llvm::Twine &message);
  void add(const std::string &line) { lines_.insert(line); }

  llvm::Error take();

 private:
  // Inlining copies a call, which should still be reported once.
  llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>> lines_;
};

// An error whose text is whole lines, each with its location.
class SourceError : public llvm::ErrorInfo<SourceError, llvm::StringError> {
 public:
  static inline char ID = 0;
  using ErrorInfo::ErrorInfo;
};

}  // namespace hostrpc::pass
