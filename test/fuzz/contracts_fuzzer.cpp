// Reads an input as a side file, binds its entries to made-up signatures, and evaluates the counts.
#include <algorithm>
#include <random>

#include "common/contracts/contract_set.h"
#include "host-rt/call/formula.h"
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
    return left.message == right.message && left.place.column == right.place.column &&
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

void check_terms(const Terms &terms, const Signature &signature, const FunctionUse &use,
                 Time time) {
  if (terms.empty()) return;
  int depth = 0;
  for (const Term &term : terms) {
    depth += term.op <= Term::kResult ? 1 : -1;
    REQUIRE(depth >= 1);
  }
  REQUIRE(depth == 1);
  for (const uint64_t bits : {uint64_t{0}, uint64_t{3}, uint64_t{1} << 63, UINT64_MAX}) {
    evaluate(terms, [&](const Term &term) {
      check_read(term, signature, use, time);
      return bits;
    });
  }
}

void check_binding(const Entry &entry, const Signature &signature, const Lines &lines) {
  const FunctionUse use = bind(entry, signature);
  if (use.mistake) return check_place(*use.mistake, lines);
  REQUIRE(!check(entry));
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
  REQUIRE(set.entries().size() + mistakes.size() == parsed.entries.size() + parsed.mistakes.size());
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
  for (const Entry &entry : parsed.entries) {
    for (int i = 0; i < 4; ++i) check_binding(entry, signature_for(entry, random), lines);
  }
  return 0;
}
