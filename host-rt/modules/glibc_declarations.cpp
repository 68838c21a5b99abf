// A shared library does not say what types its functions have, so glibc's are listed.
#include <map>
#include <ranges>

#include "host-rt/modules/declaration.h"

namespace hostrpc::modules {

std::optional<Declaration> glibc_declaration(std::string_view name) {
  // Each has a declaration of `f`, and the functions of that type.
  static constexpr std::pair<std::string_view, std::string_view> kTypes[] = {
#include "host-rt/modules/glibc_types.def"
  };
  static const auto &by_name = *[] {
    auto *types = new std::map<std::string_view, std::string_view>;
    for (const auto &[type, names] : kTypes) {
      for (const auto word : std::views::split(names, ' '))
        types->emplace(std::string_view(word.begin(), word.end()), type);
    }
    return types;
  }();
  const auto found = by_name.find(name);
  if (found == by_name.end()) return std::nullopt;
  Declaration declaration = parse_declarations(found->second).front();
  declaration.name = name;
  return declaration;
}

}  // namespace hostrpc::modules
