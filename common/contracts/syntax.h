// The contract language, as it is written. docs/contracts.md is its manual.
#pragma once

#include <hostrpc/image.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hostrpc::contracts {

// The language's version, in a side file and in the contracts recorded in an object.
constexpr unsigned kLanguageVersion = 1;

struct Place {
  std::string file;
  unsigned line = 0;
  unsigned column = 1;
};

struct Mistake {
  Place place;
  std::string message;

  // The mistake as a compiler would print it.
  std::string text() const;
};

// A Term that still has a parameter's name.
struct WrittenTerm {
  Term term;
  std::string name;
  unsigned column;
};

struct Count {
  std::vector<WrittenTerm> postfix;  // Empty for `unbounded`.
  bool in_bytes = false;
};

enum class Verb : uint8_t {
  kNone,
  kHandle,
  kKept,
  kString,
  kWideString,
  kNumber,
  kIn,
  kInOut,
  kOut,
  kOutString,
  kInOutString,
  kPrintf,
  kScanf,
  kAllocated,
  kAllocatedString,
  kHost,
  kHostString,
};

struct Clause {
  Verb verb = Verb::kNone;
  std::vector<Count> counts;
  unsigned column = 1;
};

struct Parameter {
  std::string name;
  Clause clause;
};

struct Entry {
  std::vector<std::string> names;
  std::vector<Parameter> parameters;
  bool is_variadic = false;
  Clause result;
  bool reused = false;
  bool allocated = false;
  bool with_strings = false;
  bool uses_errno = false;
  bool no_wait = false;
  bool on_device = false;
  bool adapted = false;
  bool is_variable = false;            // A variable has no parameters.
  std::optional<std::string> refusal;  // A refused function has none either.

  Place place;
  std::string text;  // The whole line.
};

std::string_view spelling(Verb verb);

struct ParsedFile {
  std::vector<Entry> entries;
  std::vector<Mistake> mistakes;  // At most one a line.
};

ParsedFile parse_file(const std::string &name, std::string_view text);

// One entry or one mistake, unless the line is blank.
ParsedFile parse_line(const Place &place, std::string_view line);

}  // namespace hostrpc::contracts
