// A contract as an object stores it: the definitions that it uses, a line for each host function
// that its counts call, and its own line. Such a function's line is
//
//   =NAME "SYMBOL" RESULT PARAMETER...
//
// where a type is void, sN or uN for an integer of N bytes, or * and what a count could set there.
#include <set>

#include "common/contracts/line_reader.h"

namespace hostrpc::contracts {
namespace {

// What counts depend on. Each definition comes after those that it uses.
class Dependencies {
 public:
  void add(const Clause &clause) {
    for (const Count &count : clause.counts) {
      if (count.value) add(*count.value);
    }
  }

  void add(const Entry &entry) {
    for (const Parameter &parameter : entry.parameters) add(parameter.clause);
    add(entry.result);
  }

  std::string definitions;
  std::vector<const Expression *> calls;

 private:
  void add(const Expression &written) {
    for (const Expression &operand : written.operands) add(operand);
    if (written.form != Expression::Form::kCall) return;
    if (!written.definition) {
      if (called_.insert(written.name).second) calls.push_back(&written);
    } else if (defined_.insert(written.definition.get()).second) {
      add(written.definition->value);
      definitions.append(written.definition->text).append("\n");
    }
  }

  std::set<std::string_view> called_;
  std::set<const Definition *> defined_;
};

std::string shape_text(const Shape &shape) {
  if (shape.kind == Kind::kInteger)
    return (shape.is_signed ? "s" : "u") + std::to_string(shape.size);
  return shape.kind == Kind::kPointer ? "*" : "void";
}

std::string type_text(const Type &type) {
  if (type.kind != Kind::kPointer) return " " + shape_text(type);
  // The size of anything else is for a difference of two pointers.
  const bool is_word = type.pointee.kind == Kind::kInteger || type.pointee.kind == Kind::kPointer;
  return " *" + (is_word ? shape_text(type.pointee) : "o" + std::to_string(type.pointee.size));
}

Shape read_shape(Lexer &lexer) {
  const std::string word(lexer.take());
  if (word == "*") return {Kind::kPointer, sizeof(void *)};
  if (word.empty() || word == "void") return {Kind::kVoid};
  return {word[0] == 'o' ? Kind::kOpaque : Kind::kInteger, std::strtoull(&word[1], nullptr, 10),
          word[0] == 's'};
}

Type read_type(Lexer &lexer) {
  Type type{read_shape(lexer)};
  if (type.kind == Kind::kPointer) type.pointee = read_shape(lexer);
  return type;
}

void read_function(LineReader &reader, CountFunctions &functions) {
  CountFunction &function = functions[reader.qualified_name("a name")];
  function.symbol = reader.reason();
  function.signature.result = read_type(reader);
  while (!reader.at_end()) function.signature.parameters.push_back(read_type(reader));
}

}  // namespace

std::vector<const Expression *> host_calls(const Entry &entry) {
  Dependencies dependencies;
  dependencies.add(entry);
  return dependencies.calls;
}

std::string record_of(const Entry &entry) {
  Dependencies dependencies;
  dependencies.add(entry);
  std::string record = dependencies.definitions;
  for (const auto &[name, function] : entry.functions) {
    record += "=" + name + " \"" + function.symbol + "\"" + type_text(function.signature.result);
    for (const Type &parameter : function.signature.parameters) record += type_text(parameter);
    record += "\n";
  }
  return record + entry.text;
}

std::string record_of(const Clause &member) {
  Dependencies dependencies;
  dependencies.add(member);
  return dependencies.definitions + member.text;
}

ParsedFile parse_line(const Place &place, std::string_view line) {
  FileState file;
  CountFunctions functions;
  for (size_t end = line.find('\n'); end != line.npos; end = line.find('\n')) {
    if (LineReader reader(place, line.substr(0, end), file); reader.take("=")) {
      read_function(reader, functions);
    } else {
      parse_one_line(place, line.substr(0, end), file);
    }
    line.remove_prefix(end + 1);
  }
  ParsedFile parsed = parse_one_line(place, line, file);
  if (!parsed.entries.empty()) parsed.entries.front().functions = std::move(functions);
  return parsed;
}

ParsedFile parse_member(std::string_view record) {
  std::string lines(record);
  lines.insert(lines.rfind('\n') + 1, "struct _ { member: ").append(" }");
  return parse_line({}, lines);
}

}  // namespace hostrpc::contracts
