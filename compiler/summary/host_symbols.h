// Which code a symbol will stand for in the linked program, as far as that is certain.
#pragma once

#include <llvm/ADT/StringSet.h>
#include <llvm/IR/Module.h>
#include <llvm/Object/Archive.h>
#include <llvm/Object/SymbolicFile.h>

#include <deque>

namespace hostrpc::summary {

struct HostLink {
  std::vector<std::string> files;  // Objects, archives and shared libraries.
  llvm::StringSet<> redirected;    // By --wrap or --defsym.
  bool exports_symbols = false;
  bool is_interposable = false;  // The loader may bind an exported function to another's.
  // A later link makes the program. How a file was compiled then shows whether that is a library.
  bool is_partial = false;
};

struct Definition {
  llvm::Function *function = nullptr;  // Null if the code is not at hand. Its body may be unread.
  bool is_replaceable = false;         // It is weak, or the loader may bind its symbol to another.
};

// Whether libc or libm has the function.
bool is_in_c_library(llvm::StringRef symbol);

class HostSymbols {
 public:
  HostSymbols(HostLink link, llvm::LLVMContext &context);

  // Whether the program, rather than the C or C++ library, has a definition.
  bool is_programs(llvm::StringRef symbol) const;

  Definition function(llvm::StringRef symbol);
  // The same for what a file's code refers to, which may be private to the file.
  Definition function(llvm::GlobalValue &used);

  // The attributes in marks.h, for the whole program.
  bool is_used_by_name(const llvm::GlobalVariable &variable);
  bool is_shadow(const llvm::GlobalVariable &variable);

 private:
  enum class Kind : uint8_t { kObject, kMember, kSharedLibrary };

  struct Input {
    Kind kind;
    std::unique_ptr<llvm::object::SymbolicFile> object;
    std::optional<std::vector<std::unique_ptr<llvm::Module>>> code = {};  // Read on demand.
  };

  struct Symbol {
    llvm::SmallVector<Input *, 1> strong;  // Those that define it.
    llvm::SmallVector<Input *, 1> weak;
    llvm::SmallVector<Input *, 1> users;  // All that mention it.
  };

  void add_file(const std::string &path);
  void add_object(llvm::MemoryBufferRef contents, Kind kind);
  llvm::ArrayRef<std::unique_ptr<llvm::Module>> code_of(Input &input);
  bool has_all_code(Input &input);
  Definition definition_in(Input &input, llvm::StringRef symbol);
  const Symbol &find(llvm::StringRef symbol) const;

  HostLink link_;
  llvm::LLVMContext &context_;
  std::vector<std::unique_ptr<llvm::MemoryBuffer>> buffers_;
  std::vector<std::unique_ptr<llvm::object::Archive>> archives_;
  std::deque<Input> inputs_;
  llvm::StringMap<Symbol> symbols_;
};

}  // namespace hostrpc::summary
