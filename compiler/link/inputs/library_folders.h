// The order of the linker's -L folders: the user's, then a vendor's, then the system's. The system
// may have another version of the vendor's libraries than the one whose headers were used.
#pragma once

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Regex.h>

#include <string>
#include <vector>

namespace hostrpc::link {

// Whether both the linker and the loader search the folder unasked.
inline bool is_system_folder(const llvm::Twine &folder) {
  llvm::SmallString<128> real;
  return !llvm::sys::fs::real_path(folder, real) &&
         llvm::Regex("^(/usr)?/lib(64)?(/[^/]+-linux-gnu)?$").match(real);
}

inline void add_vendors_folder(std::vector<std::string> &arguments, const std::string &folder) {
  if (is_system_folder(folder)) return;
  const auto first_of_system = llvm::find_if(arguments, [](llvm::StringRef argument) {
    return argument.consume_front("-L") && is_system_folder(argument);
  });
  arguments.insert(first_of_system, "-L" + folder);
}

}  // namespace hostrpc::link
