// Makes clang accept a host call in device code.
//
// Sema does so in HIPStdPar mode. That mode would also make CodeGen compile host functions for the
// device, and change overloads in headers that work as they are, so it is on only while Sema reads
// or instantiates the user's own code.
#pragma once

#include <clang/Basic/SourceLocation.h>
#include <llvm/ADT/DenseMap.h>

#include <memory>
#include <string>
#include <vector>

namespace clang {
class CompilerInstance;
class Sema;
}  // namespace clang

namespace hostrpc::frontend {

class Relaxation : public std::enable_shared_from_this<Relaxation> {
 public:
  Relaxation(clang::CompilerInstance &compiler, std::string toolkit);

  void follow_preprocessor();
  void follow_instantiations(clang::Sema &sema);

  // Calls of push and pop nest.
  void push(bool relaxed);
  void pop();

  bool in_toolkit(clang::SourceLocation location);
  // The toolkit's, clang's and the C++ library's headers keep clang's own rules.
  bool keeps_stock_rules(clang::SourceLocation location);

  void enter_file(clang::SourceLocation location);

 private:
  enum class Owner : uint8_t { kUser, kCompiler, kToolkit };

  bool is_vendors(llvm::StringRef path) const;
  Owner owner(clang::SourceLocation location);
  void apply();

  clang::CompilerInstance &compiler_;
  std::string toolkit_;
  bool excludes_wrong_side_;
  std::vector<bool> relaxed_{false};
  llvm::DenseMap<const char *, Owner> owners_;
};

}  // namespace hostrpc::frontend
