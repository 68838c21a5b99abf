// A function's types, as a C declaration or a kernel's call states them.
#pragma once

#include <hostrpc/module_format.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host-rt/base/fatal.h"

namespace hostrpc::modules {

struct Declaration {
  std::string name;
  wire::Operand result{};
  std::vector<wire::Operand> parameters;
  bool is_variadic = false;

  // Returns text like "int32_t (const char *, ...)".
  std::string type_text() const;

  // Whether a kernel that states `other` passes and gets back what this function expects.
  bool accepts(const Declaration &other) const;
};

// Semicolons separate the declarations. Throws an Error, with the place and the reason.
std::vector<Declaration> parse_declarations(std::string_view text);

// What glibc's headers declare under this name, if a call by name can pass its types.
std::optional<Declaration> glibc_declaration(std::string_view name);

}  // namespace hostrpc::modules
