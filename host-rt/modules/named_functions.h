// The functions that kernels may call by name. Nothing is ever withdrawn or replaced, since modules
// keep what they were told.
#pragma once

#include <hostrpc/runtime.h>

#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "common/contracts/contract_set.h"
#include "host-rt/modules/declaration.h"

namespace hostrpc::modules {

// One that a contract's count calls.
struct CountFunction {
  hostrpc_function address;
  Declaration declaration;
};

struct NamedFunction {
  hostrpc_function address = nullptr;
  std::optional<Declaration> declaration = {};
  std::optional<contracts::Entry> contract = {};
  bool is_c_library = false;           // Both the function and its contract.
  bool is_from_whole_library = false;  // So a declaration of the user's may replace ours.
  std::map<std::string, CountFunction> count_functions = {};
};

// Returns the functions of <hostrpc/kernel_stdio.h>.
std::vector<std::pair<const char *, hostrpc_function>> standard_functions();

class NamedFunctions {
 public:
  static NamedFunctions &instance();
  NamedFunctions();

  // These throw an Error, and then have changed nothing.
  void add_function(std::string_view declaration, hostrpc_function address);
  void add_library(const char *file, const char *declarations);
  void add_contracts(std::string_view text);

  std::vector<std::string> names() const;

  // Looks a name up for a service thread. The name keeps this meaning from then on. Throws an
  // Error if its contract calls a function that is not registered.
  std::optional<NamedFunction> use(const std::string &name);
  const NamedFunction *standard(const std::string &name) const;

 private:
  using ByName = std::map<std::string, NamedFunction>;

  void add(const ByName &functions, bool yields);

  ByName standard_;
  mutable std::mutex mutex_;  // Never held across a call of the loader.
  ByName registered_;
  std::set<std::string> used_;
  std::vector<std::string> contract_texts_;
  contracts::ContractSet contracts_;
};

}  // namespace hostrpc::modules
