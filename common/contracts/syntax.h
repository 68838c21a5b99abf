// The contract language, as it is written. docs/contracts.md is its manual.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/contracts/signature.h"

namespace hostrpc::contracts {

// The newest version, which annotations have. Each version means by the older ones' lines what
// they did.
constexpr unsigned kLanguageVersion = 2;

// Of a function, and likewise of a struct's members.
constexpr size_t kMostParameters = 1024;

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

struct Definition;

struct Expression {
  enum class Form : uint8_t {
    kNumber,     // `term`.
    kName,       // NAME
    kPointee,    // *NAME
    kAddress,    // &NAME
    kOperation,  // `term`, of the two operands.
    kChoice,     // FIRST ? SECOND : THIRD
    kSequence,   // FIRST; SECOND; ...
    kBinding,    // NAME = FIRST
    kCall,       // NAME(FIRST, ...)
    kRefusal,    // refused "NAME"
  };

  Form form;
  unsigned column;
  std::string name = {};
  std::vector<Expression> operands = {};
  Term term = {};
  std::shared_ptr<const Definition> definition = {};  // If a call is of one.
};

// count NAME(PARAMETER, ...) = VALUE
struct Definition {
  std::string name;
  std::vector<std::string> parameters;
  Expression value;
  Place place;
  std::string text;
};

struct Count {
  std::optional<Expression> value;  // Nothing for `unbounded`.
  bool in_bytes = false;
};

// A host function that a count calls.
struct CountFunction {
  std::string symbol;
  Signature signature;
  std::string problem = {};  // Why the name leads to no function, if it does not.
};
using CountFunctions = std::map<std::string, CountFunction>;  // By the name that the count has.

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
  kList,
};

struct Clause {
  Verb verb = Verb::kNone;
  std::vector<Count> counts;
  unsigned column = 1;
  std::string text = {};
};

// Or a member.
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
  bool follows_pointers = false;  // `nested`.
  bool releases = false;
  bool is_variable = false;            // A variable has no parameters.
  std::optional<std::string> refusal;  // A refused function has none either.

  Place place;
  std::string text;          // The whole line.
  CountFunctions functions;  // Only the front end can fill these in.
};

struct StructEntry {
  std::string name;
  std::vector<Parameter> members;
  Place place;
  std::string text;
};

std::string_view spelling(Verb verb);

struct ParsedFile {
  std::vector<Entry> entries;
  std::vector<Mistake> mistakes;  // At most one a line.
  std::vector<StructEntry> structs = {};
  std::vector<std::shared_ptr<const Definition>> definitions = {};
};

// Whether the text starts as a side file does, of whichever version.
bool has_header(std::string_view text);

ParsedFile parse_file(const std::string &name, std::string_view text);

// One entry or one mistake, unless the line is blank. It may be one from record_of().
ParsedFile parse_line(const Place &place, std::string_view line);

// The entry's line, after the lines that it depends on, so that an object can store it.
std::string record_of(const Entry &entry);
// Likewise the value of Field::contract. Read back, that is a struct of one member.
std::string record_of(const Clause &member);
ParsedFile parse_member(std::string_view record);

// The calls of host functions in the counts, also through definitions: one for each name.
std::vector<const Expression *> host_calls(const Entry &entry);

}  // namespace hostrpc::contracts
