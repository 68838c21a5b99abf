// The text of one field of a format, as std::format gives it.
#pragma once

#include <hostrpc/detail/format_value.h>

#include <memory_resource>
#include <string>

namespace hostrpc::formatting {

// The field must fit the type, and have no nested counts left. Throws an Error if the value cannot
// be shown.
void append_field(std::pmr::string &text, const Field &field, Type type, const Value &value);

}  // namespace hostrpc::formatting
