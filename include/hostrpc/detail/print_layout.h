// How a call of print_entry_points.h describes its arguments. Linked programs depend on it.
//
// `types` starts with kEndsLine or kGoesOn. Then each argument has its formatting::Type, followed
// by a printf conversion for each value that it has in the `...`, so that the pass finds the
// strings:
//
//   println("{} {} {}", 1.5F, "text", view)   types: "+f%pt%sv"
//
// A view has no value there, as it is in the parameters before. Other values are words, of which a
// 128-bit integer has two.
#pragma once

#include <hostrpc/detail/format_syntax.h>
#include <sys/uio.h>

namespace hostrpc::formatting {

enum class Line : uint32_t {};

constexpr char kEndsLine = '+';
constexpr char kGoesOn = '-';
constexpr size_t kNamedViews = 4;

HOSTRPC_ANYWHERE constexpr const char *conversions_of(Type type) {
  if (type == Type::kView) return "";
  if (type == Type::kString) return "%s";
  return is_128_bits(type) ? "%p%p" : "%p";
}

}  // namespace hostrpc::formatting
