// Finds files under ROCm's folder, for the drivers and for hostrpc-info, which has no LLVM.
#pragma once

#include <glob.h>

#include <string>
#include <string_view>
#include <vector>

namespace hostrpc {

// Only `pattern` may have wildcards.
inline std::vector<std::string> find_under(std::string_view folder, const std::string &pattern) {
  std::string literal;
  for (const char letter : folder) literal += letter == '/' ? "/" : std::string{'\\', letter};
  glob_t found{};
  std::vector<std::string> paths;
  if (glob((literal + "/" + pattern).c_str(), 0, nullptr, &found) == 0)
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

// One file from each set of device libraries that knows version 6 of the code object.
inline std::vector<std::string> find_rocm_abi_libraries(std::string_view rocm) {
  constexpr const char *kFolders[] = {
#include "common/rocm/rocm_layouts.def"
  };
  std::vector<std::string> all;
  for (const char *folder : kFolders) {
    const auto found = find_under(rocm, std::string(folder) + "/oclc_abi_version_600.bc");
    all.insert(all.end(), found.begin(), found.end());
  }
  return all;
}

}  // namespace hostrpc
