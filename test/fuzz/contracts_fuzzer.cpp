// Reads an input as a side file, binds its entries to made-up signatures, and evaluates the counts.
#include <algorithm>
#include <random>

#include "common/contracts/contract_set.h"
#include "common/contracts/evaluate.h"
#include "common/contracts/members.h"
#include "test/fuzz/require.h"

namespace hostrpc::contracts {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

using Lines = std::vector<std::string_view>;
using Random = std::minstd_rand;

Lines split(std::string_view text) {
  Lines lines;
  while (true) {
    const size_t end = text.find_first_of("\r\n");
    lines.push_back(text.substr(0, end));
    if (end == text.npos) return lines;
    text.remove_prefix(end + (text.substr(end, 2) == "\r\n" ? 2 : 1));
    if (text.empty()) return lines;
  }
}

std::string join(std::string_view start, const Lines &lines, std::string_view line_end) {
  std::string text(start);
  for (const std::string_view line : lines) text.append(line).append(line_end);
  return text;
}

void check_place(const Mistake &mistake, const Lines &lines) {
  const auto &[file, line, column] = mistake.place;
  REQUIRE(file == "input" && !mistake.message.empty());
  REQUIRE(line >= 1 && line <= lines.size());
  REQUIRE(column >= 1 && column <= lines[line - 1].size() + 1);
  REQUIRE(mistake.text().find_first_of("\r\n") == std::string::npos);
}

// `spacing` is how many lines of `text` stand for one of the original.
void check_same(const ParsedFile &original, const std::string &text, unsigned spacing) {
  const ParsedFile other = parse_file("input", text);
  REQUIRE(std::ranges::equal(original.entries, other.entries, [&](auto &left, auto &right) {
    return left.text == right.text && left.names == right.names &&
           left.place.line * spacing == right.place.line;
  }));
  REQUIRE(std::ranges::equal(original.mistakes, other.mistakes, [&](auto &left, auto &right) {
    // A message may have a definition's line in it.
    const size_t length = spacing != 1 ? left.message.find("line ") : std::string::npos;
    return left.message.substr(0, length) == right.message.substr(0, length) &&
           left.place.column == right.place.column &&
           (spacing != 1 || left.place.line == right.place.line);
  }));
}

Shape any_shape(Random &random) {
  static constexpr Shape kShapes[] = {{Kind::kUnknown},
                                      {Kind::kVoid},
                                      {Kind::kOpaque},
                                      {Kind::kInteger, 1, true},
                                      {Kind::kInteger, 1, true, true},
                                      {Kind::kInteger, 2},
                                      {Kind::kInteger, 4, true},
                                      {Kind::kInteger, 8},
                                      {Kind::kInteger, 16, true},
                                      {Kind::kFloat, 8},
                                      {Kind::kPointer, 8},
                                      {Kind::kCode, 8},
                                      {Kind::kList, 8},
                                      {Kind::kAggregate, 0},
                                      {Kind::kAggregate, 24},
                                      {Kind::kAggregate, uint64_t{1} << 32}};
  return kShapes[random() % std::size(kShapes)];
}

// Mostly one that fits, or few entries would get past their first parameter.
Type type_for(const Clause &clause, Random &random) {
  const bool is_arbitrary = random() % 8 == 0;
  Type type{{Kind::kPointer, 8}};
  if (is_arbitrary) {
    type = {any_shape(random)};
  } else if (clause.verb == Verb::kNone) {
    type = {{Kind::kInteger, uint64_t{1} << (random() % 4), random() % 2 == 0}};
  }
  if (type.kind == Kind::kPointer) {
    type.pointee = random() % 2 == 0 ? any_shape(random) : Shape{Kind::kInteger, 1};
  }
  return type;
}

Signature signature_for(const Entry &entry, Random &random) {
  Signature signature{.result = type_for(entry.result, random),
                      .parameters = {},
                      .has_this = random() % 4 == 0,
                      .is_variadic = entry.is_variadic != (random() % 32 == 0),
                      .is_overloaded = random() % 2 == 0};
  if (signature.has_this) signature.parameters.push_back({{Kind::kPointer, 8}});
  for (const Parameter &parameter : entry.parameters) {
    signature.parameters.push_back(type_for(parameter.clause, random));
  }
  if (random() % 32 == 0) signature.parameters.resize(random() % 4);
  return signature;
}

enum class Time : uint8_t { kBeforeCall, kAfterCall };

// What the runtime takes on trust when it reads a term's value.
void check_read(const Term &term, const Signature &signature, const FunctionUse &use, Time time) {
  REQUIRE(term.bytes >= 1 && term.bytes <= 8);
  if (term.op == Term::kResult) return REQUIRE(time == Time::kAfterCall);
  REQUIRE(term.operand < signature.parameters.size());
  if (term.op != Term::kPointee) return;
  const PointerUse pointer = use.parameters[term.operand].value_or(PointerUse{});
  REQUIRE(pointer.extent == Extent::kBytes);
  REQUIRE(pointer.size.size() == 1 && pointer.size[0].operand == term.bytes);
  REQUIRE(time == Time::kAfterCall || pointer.access != Access::kWrite);
}

// How many values a term takes from the stack, and how many it leaves. Both sides of a choice
// count.
std::pair<int, int> effect_of(const Term &term) {
  switch (term.op) {
    case Term::kWrap: return {1, 1};
    case Term::kIf:
    case Term::kElse:
    case Term::kText: return {0, 0};
    case Term::kEnd: return {3, 1};
    case Term::kStore:
    case Term::kDrop: return {1, 0};
    case Term::kCall: return {term.offset, 1};
    default: return {term.op > Term::kResult && term.op < Term::kWrap ? 2 : 0, 1};
  }
}

template <typename CheckRead>
void run(const Terms &terms, const CheckRead &check) {
  int depth = 0;
  for (const Term &term : terms) {
    const auto [taken, left] = effect_of(term);
    REQUIRE(depth >= taken);
    depth += left - taken;
    REQUIRE(term.op < Term::kStore || term.op > Term::kAddress || term.operand < Term::kMostLocals);
    REQUIRE(term.op != Term::kCall || term.offset <= Term::kMostCallOperands);
  }
  REQUIRE(depth == 1);
  for (const uint64_t bits : {uint64_t{0}, uint64_t{3}, uint64_t{1} << 63, UINT64_MAX}) {
    const auto read = [&](const Term &term) {
      check(term);
      return bits;
    };
    evaluate(terms, read, [&](size_t index, const CallOperands & /*operands*/) {
      REQUIRE(!text_of(terms, index).empty());
      return bits;
    });
  }
}

void check_terms(const Terms &terms, const Signature &signature, const FunctionUse &use,
                 Time time) {
  if (terms.empty()) return;
  run(terms, [&](const Term &term) { check_read(term, signature, use, time); });
}

// Gives each function that a count calls a type, which mostly fits one of its calls.
void declare_functions(Entry &entry, Random &random) {
  for (const Expression *call : host_calls(entry)) {
    CountFunction &function = entry.functions[call->name];
    function.symbol = call->name;
    function.signature.result = type_for({}, random);
    for (const Expression &operand : call->operands) {
      const bool is_output = operand.form == Expression::Form::kAddress;
      function.signature.parameters.push_back(
          type_for({.verb = is_output ? Verb::kOut : Verb::kNone, .counts = {}}, random));
    }
  }
}

// An object's record must mean what the line did.
void check_record(const Entry &entry, const Signature &signature, const FunctionUse &use) {
  const ParsedFile stored = parse_line({}, record_of(entry));
  REQUIRE(stored.entries.size() == 1);
  const FunctionUse again = bind(stored.entries[0], signature);
  REQUIRE(!again.mistake && again.parameters == use.parameters &&
          again.result_size == use.result_size && again.allocated_blocks == use.allocated_blocks);
}

void check_struct(const StructEntry &entry, const ContractSet &set, const Lines &lines,
                  Random &random) {
  Signature signature;
  Struct &type = signature.structs.emplace_back(Struct{entry.name});
  const auto add_field = [&](const std::string &name, const Clause &clause) {
    const Type made_up = type_for(clause, random);
    Field &field = type.fields.emplace_back(Field{made_up, name, type.size});
    field.pointee = made_up.pointee;
    type.size += 16;
  };
  for (const auto &[name, clause] : entry.members) add_field(name, clause);
  for (const char *name : {"n", "count", "size"}) add_field(name, {});
  const StructUse use = bind_members(signature, 0, set);
  if (use.mistake) return check_place(*use.mistake, lines);
  for (const std::optional<PointerUse> &pointer : use.fields) {
    if (!pointer || pointer->size.empty()) continue;
    REQUIRE(!needs_host(pointer->size));
    run(pointer->size, [&](const Term &term) {
      REQUIRE(term.op == Term::kMember && term.bytes <= 8 && term.offset < type.size);
    });
  }
  REQUIRE(add_member_contracts(signature, set).empty());
  REQUIRE(bind_members(signature, 0, {}).fields == use.fields);
}

void check_binding(const Entry &entry, const Signature &signature, const Lines &lines) {
  const FunctionUse use = bind(entry, signature);
  if (use.mistake) return check_place(*use.mistake, lines);
  REQUIRE(!check(entry));
  check_record(entry, signature, use);
  REQUIRE(use.parameters.size() == signature.parameters.size());
  REQUIRE(use.format == Format::kNone || use.format_parameter < use.parameters.size());
  for (const std::optional<PointerUse> &pointer : use.parameters) {
    if (!pointer) continue;
    REQUIRE(pointer->extent != Extent::kBytes || !pointer->size.empty() ||
            !pointer->written.empty());
    REQUIRE(pointer->written.empty() || pointer->access == Access::kWrite);
    check_terms(pointer->size, signature, use, Time::kBeforeCall);
    check_terms(pointer->written, signature, use, Time::kAfterCall);
  }
  REQUIRE(use.result != Result::kHostBytes || !use.result_size.empty());
  check_terms(use.result_size, signature, use, Time::kAfterCall);
}

void check_set(std::string_view text, const ParsedFile &parsed, const Lines &lines,
               Random &random) {
  ContractSet set;
  const std::vector<Mistake> mistakes = set.add_text("input", text);
  // A line that is repeated is kept once.
  REQUIRE(set.entries().size() + set.structs().size() + mistakes.size() <=
          parsed.entries.size() + parsed.structs.size() + parsed.mistakes.size());
  for (const Entry &entry : parsed.entries) {
    const auto is_its = [&](const Mistake &mistake) {
      return mistake.place.line == entry.place.line;
    };
    REQUIRE(set.first_named(entry.names[0]) != nullptr || std::ranges::any_of(mistakes, is_its));
  }
  for (const auto &[name, entry] : set.structs()) check_struct(entry, set, lines, random);
  unsigned last_line = 0;
  for (const Mistake &mistake : mistakes) {
    check_place(mistake, lines);
    REQUIRE(mistake.place.line > last_line);
    last_line = mistake.place.line;
  }
  for (const Entry &entry : set.entries()) {
    const Signature signature = signature_for(entry, random);
    const Entry *found = set.find(entry.names[0], entry.names[0], signature);
    if (has_same_arity(entry, signature)) REQUIRE(found != nullptr && found->text == entry.text);
  }
}

}  // namespace
}  // namespace hostrpc::contracts

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  using namespace hostrpc::contracts;
  const std::string_view text(reinterpret_cast<const char *>(data), size);
  const Lines lines =
      split(text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0));
  const ParsedFile parsed = parse_file("input", text);
  check_same(parsed, join(kByteOrderMark, lines, "\r\n"), 1);
  check_same(parsed, join("\r", lines, "\r \t# blank\n"), 2);

  Random random(std::hash<std::string_view>{}(text));
  check_set(text, parsed, lines, random);
  for (const Entry &written : parsed.entries) {
    for (int i = 0; i < 4; ++i) {
      Entry entry = written;
      declare_functions(entry, random);
      check_binding(entry, signature_for(entry, random), lines);
    }
  }
  return 0;
}
