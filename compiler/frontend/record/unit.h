// What the front end learned about a source file, and the IR pass that writes it into the object.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <llvm/IR/Module.h>

#include "compiler/pass/plan/options.h"

namespace llvm {
class PassBuilder;
}

namespace hostrpc::frontend {

struct Callee {
  using Records = std::vector<std::pair<llvm::StringRef, std::string>>;

  std::string host_symbol;
  bool is_local;
  Records records;  // The function's attributes.
  std::map<unsigned, std::string> refused_lines =
      {};  // With OpenMP: why single calls cannot cross.
};

// The IR of such a call has nothing of its source type, so it is recognised by its place.
struct PointerCall {
  unsigned line;
  unsigned column;
  std::string caller;  // The calling function's symbol.
  contracts::Signature signature;
};

struct Unit {
  std::string id;  // The same in the host pass and every device pass.
  bool is_device = false;
  bool is_hip = false;
  bool is_openmp = false;
  std::optional<std::string> program_archs;  // With --main-on-device.
  bool for_cpu_device = false;
  unsigned optimisation_level = 0;
  bool fuses_freely = false;  // -ffp-contract=fast, which is CUDA's default.
  bool stands_alone = false;  // Its device code is linked with no other file's.
  std::vector<std::string> ptxas_options;
  pass::Options options;
  std::map<std::string, Callee> callees;  // By symbol.
  // By symbol, the names of the variables that are the host's unless the device defines them.
  std::map<std::string, std::string> host_variables;
  std::vector<PointerCall> pointer_calls;
  std::set<unsigned> pointer_comparison_lines;
  std::vector<contracts::Signature> host_pointers;
  std::set<std::string> managed_declarations;  // Symbols that other files define.
};

// Under which the host exports a function with internal linkage.
std::string exported_name(const std::string &symbol, const Unit &unit);

void record_in_pipeline(llvm::PassBuilder &builder, const std::shared_ptr<const Unit> &unit);

// For a compilation that has no Unit: that of plain C or C++, or a later step, which starts from
// IR.
void embed_code_in_pipeline(llvm::PassBuilder &builder);

// ir_records.cpp. Gives each call through a pointer its records::kSignature, marks the comparisons
// of such pointers, and lists records::kHostPointers.
void record_pointer_calls(llvm::Module &module, const Unit &unit);
// HOSTRPC(...) has been read, and what CodeGen made of it would only hinder the optimiser.
void drop_annotations(llvm::Module &module);

// managed_variables.cpp. See compiler/common/managed_names.h.
void lower_managed_variables(llvm::Module &module, const Unit &unit);

// registration.cpp. For a CUDA file's host code.
void record_registration(llvm::Module &module, const Unit &unit);

// program_object.cpp. Moves all that `module` has into an offloading section of it.
void pack_for_link(llvm::Module &module, llvm::StringRef archs);

// device_imports.cpp. The symbols of the functions that the device code leaves undefined, as the
// source has them.
llvm::StringSet<> device_imports(llvm::ArrayRef<std::string> offload_files);

}  // namespace hostrpc::frontend
