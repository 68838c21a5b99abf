// Tells the inputs on a linker's command line from the values of its options. To take one for the
// other would move an input behind -o, and the linker would overwrite it.
#pragma once

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Regex.h>

#include <optional>
#include <string>
#include <vector>

namespace hostrpc::link {

// Whether the option's value is the next argument, and can be the name of a file.
inline bool takes_value(llvm::StringRef option) {
  if (!option.consume_front("--") && !option.consume_front("-")) return false;
  return llvm::is_contained({"o",
                             "output",
                             "h",
                             "soname",
                             "L",
                             "library-path",
                             "R",
                             "rpath",
                             "rpath-link",
                             "T",
                             "script",
                             "f",
                             "auxiliary",
                             "F",
                             "filter",
                             "Map",
                             "plugin",
                             "dynamic-linker",
                             "version-script",
                             "dynamic-list",
                             "exclude-libs",
                             "dependency-file",
                             "out-implib",
                             "audit"},
                            option);
}

// Whether the argument is a file, or -l:file, whose name starts with `prefix`.
inline bool names_file(llvm::StringRef argument, llvm::StringRef prefix) {
  argument.consume_front("-l:");
  return !argument.starts_with("-") && llvm::sys::path::filename(argument).starts_with(prefix);
}

inline std::vector<std::string>::iterator find_input(
    std::vector<std::string> &arguments, llvm::function_ref<bool(llvm::StringRef)> is_wanted) {
  for (size_t i = 0; i < arguments.size(); i += takes_value(arguments[i]) ? 2 : 1) {
    if (is_wanted(arguments[i])) return arguments.begin() + static_cast<ptrdiff_t>(i);
  }
  return arguments.end();
}

// Removes all the wanted inputs, and returns the first.
inline std::optional<std::string> take_inputs(std::vector<std::string> &arguments,
                                              llvm::function_ref<bool(llvm::StringRef)> is_wanted) {
  std::optional<std::string> first;
  for (auto found = find_input(arguments, is_wanted); found != arguments.end();
       found = find_input(arguments, is_wanted)) {
    if (!first) first = *found;
    arguments.erase(found);
  }
  return first;
}

// Whether both the linker and the loader search the folder unasked.
inline bool is_system_folder(const llvm::Twine &folder) {
  llvm::SmallString<128> real;
  return !llvm::sys::fs::real_path(folder, real) &&
         llvm::Regex("^(/usr)?/lib(64)?(/[^/]+-linux-gnu)?$").match(real);
}

// The order of the linker's -L folders: the user's, then a vendor's, then the system's. The system
// may have another version of the vendor's libraries than the one whose headers were used.
inline void add_vendors_folder(std::vector<std::string> &arguments, const std::string &folder) {
  if (is_system_folder(folder)) return;
  const auto first_of_system = llvm::find_if(arguments, [](llvm::StringRef argument) {
    return argument.consume_front("-L") && is_system_folder(argument);
  });
  arguments.insert(first_of_system, "-L" + folder);
}

}  // namespace hostrpc::link
