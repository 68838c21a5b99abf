// Reads from the host linker's arguments what decides the definition that a symbol gets.
#include "compiler/link/inputs/units.h"

namespace hostrpc::link {

using namespace llvm;

summary::HostLink describe_host_link(const Options &options) {
  const std::vector<std::string> &arguments = options.linker_arguments;
  summary::HostLink link{input_files(arguments, kWithSharedLibraries), {}};
  link.is_partial = options.product != Product::kProgram;
  // The files of a later link may use any of an object's variables.
  link.exports_symbols = link.is_partial;
  bool is_shared = options.is_for_library;
  bool binds_own_functions = false;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!StringRef(arguments[i]).starts_with("-")) continue;
    auto [option, value] = StringRef(arguments[i]).ltrim('-').split('=');
    is_shared |= option == "shared" || option == "Bshareable";
    binds_own_functions |= option == "Bsymbolic" || option == "Bsymbolic-functions";
    link.exports_symbols |=
        option == "E" || option.starts_with("export-dynamic") || option == "dynamic-list";
    if (option != "wrap" && option != "defsym") continue;
    if (value.empty() && i + 1 < arguments.size()) value = arguments[i + 1];
    link.redirected.insert(value.split('=').first.trim());
  }
  link.exports_symbols |= is_shared;
  link.is_interposable = is_shared && !binds_own_functions;
  return link;
}

}  // namespace hostrpc::link
