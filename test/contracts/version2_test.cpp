// What version 2 of the language adds: counts that call and choose, members, and the limits.
#include <gtest/gtest.h>

#include "common/contracts/evaluate.h"
#include "common/contracts/members.h"
#include "test/contracts/signature_of.h"

namespace hostrpc::contracts::version2 {
namespace {

using Strings = std::vector<std::string>;
struct Opaque;

std::string file_of(const std::string &lines) { return "hostrpc-contracts 2\n" + lines; }

std::string first_mistake(const std::string &text) {
  const std::vector<Mistake> mistakes = ContractSet().add_text("a", text);
  return mistakes.empty() ? "" : mistakes[0].text();
}

// Binds the last line to `void (char *p, int a, int b, Opaque *h)`, through an object's record.
FunctionUse bound(const std::string &lines) {
  ParsedFile parsed = parse_file("a", file_of(lines));
  FunctionUse wrong;
  if (!parsed.mistakes.empty()) return wrong.mistake = parsed.mistakes[0], wrong;
  const CountFunctions declared{
      {"twice", {"twice", signature_of<long(signed char)>()}},
      {"open", {"_Z4open_with_a_long_symbol", signature_of<Opaque *(int)>()}},
      {"close", {"close", signature_of<void(Opaque *)>()}},
      {"measure", {"measure", signature_of<int(Opaque *, short *)>()}},
      {"real", {"real", signature_of<double(int)>()}},
      {"absent", {"", {}, "nothing here declares it"}}};
  Entry &entry = parsed.entries.back();
  for (const Expression *call : host_calls(entry))
    entry.functions.insert(*declared.find(call->name));
  const Signature signature = signature_of<void(char *, int, int, Opaque *)>();
  if (FunctionUse use = bind(entry, signature); use.mistake) return use;
  return bind(parse_line({}, record_of(entry)).entries.at(0), signature);
}

std::string line_with(const std::string &count) { return "f(p: in(" + count + "), a, b, h)"; }

// The calls that the count makes with a = 7, b = 0 and h = 100, and then its value.
std::string trace(const std::string &count, const std::string &definitions = "") {
  const FunctionUse use = bound(definitions + line_with(count));
  if (use.mistake) return use.mistake->text();
  const Terms terms = use.parameters[0].value_or(PointerUse{}).size;
  std::string log;
  const auto read = [](const Term &term) {
    return std::array<uint64_t, 4>{0, 7, 0, 100}[term.operand];
  };
  const uint64_t value = evaluate(terms, read, [&](size_t i, const CallOperands &operands) {
    const std::string text = text_of(terms, i);
    log += text + "(" + std::to_string(static_cast<int64_t>(operands[0])) + ") ";
    if (text == "measure") *reinterpret_cast<short *>(operands[1]) = -3;
    // The bits above an int's are not the function's to set.
    return text == "measure" ? uint64_t{0xAB'0000'0001} : 2 * operands[0];
  });
  return log + (value == UINT64_MAX ? "unknown" : std::to_string(value));
}

TEST(Calls, ConvertTheirArgumentsAndResultsAsInC) {
  EXPECT_EQ(trace("1 + twice(a) * 2"), "twice(7) 29");
  EXPECT_EQ(trace("9 + twice(255)"), "twice(-1) 7");
  EXPECT_EQ(trace("status = measure(h, &size); 10 * status + size"), "measure(100) 7");
}

TEST(Calls, ReleaseATemporaryEvenAfterADivisionByZero) {
  const std::string opened = "_Z4open_with_a_long_symbol(7) ";
  EXPECT_EQ(trace("t = open(a); measure(t, &n); close(t); 0 - n"),
            opened + "measure(14) close(14) 3");
  EXPECT_EQ(trace("t = open(a); n = twice(a / b); close(t); n * 0"), opened + "close(14) unknown");
}

TEST(Choices, EvaluateOneSideOnly) {
  EXPECT_EQ(trace("a ? twice(1) : twice(2)"), "twice(1) 2");
  EXPECT_EQ(trace("b ? (a ? twice(1) : 1 / b) : a < 7 ? refused \"no\" : twice(3)"), "twice(3) 6");
  EXPECT_EQ(trace("(a ? b ? 1 : 2 : 3) + (b ? 10 : 20)"), "22");
  EXPECT_EQ(trace("a ? refused \"not seven\" : 1"), "not seven(0) 0");
  EXPECT_EQ(trace("1 / b ? twice(1) : twice(2)"), "unknown");
}

TEST(Definitions, TakeEachArgumentOnceAndSeeOnlyTheirOwnNames) {
  const std::string square = "count square(a) = a * a\ncount sum(b, a) = square(b) + a\n";
  EXPECT_EQ(trace("sum(twice(2), a)", square), "twice(2) 23");
  EXPECT_EQ(trace("1", "count wrong(a) = b\n"), "a:2:18: error: there is no parameter named 'b'");
  EXPECT_EQ(trace("1", square + "count sum() = 1\n"),
            "a:4:7: error: 'sum' is already defined, in line 3");
  EXPECT_EQ(trace("1 + square(h)", square).substr(0, 35), "a:4:13: error: 'a' is a pointer or ");
  EXPECT_TRUE(trace("square(h)", square).ends_with("(in 'square', line 2)"));
}

TEST(Calls, HaveEachMistakeAtItsColumn) {
  const std::pair<std::string, std::string> cases[] = {
      {"@twice()", "'twice' takes 1 argument"},
      {"@absent()", "a count cannot call 'absent': nothing here declares it"},
      {"@real(a)", "a count cannot call 'real': it must take at most six integers or pointers"},
      {"@close(h)", "'close' returns no value"},
      {"n = @close(h); 1", "'close' returns no value"},
      {"@open(a)", "this is a pointer, where the count needs an integer"},
      {"twice(@h)", "'h' is a pointer"},
      {"close(@p); 1", "argument 1 of 'close' must be a 'handle'"},
      {"measure(h, @a)", "argument 2 of 'measure' is a pointer; for an output, write '&NAME'"},
      {"twice(@&n)", "argument 1 of 'twice' does not point to an integer or a pointer to set"},
      {"measure(h, &n) + @n", "there is no parameter named 'n'"},
      {"(a ? (n = 1; n) : 2) + @n", "there is no parameter named 'n'"},
      {"a @? h : 1", "one side of ':' is a pointer"},
      {"a ? 1@", "expected ':'"},
      {"n = 1@", "expected ';' and the count's value"}};
  for (auto [count, message] : cases) {
    const size_t column = count.find('@');
    const std::string start = "a:2:" + std::to_string(column + 9) + ": error: " + message;
    EXPECT_EQ(trace(count.erase(column, 1)).substr(0, start.size()), start);
  }
}

TEST(Calls, AreRefusedWhereTheHostDoesNotEvaluateOrHasNoTypes) {
  const auto message = [](const FunctionUse &use) {
    return use.mistake.value_or(Mistake{}).message;
  };
  EXPECT_EQ(message(bound(line_with("twice(a)") + " no_wait")),
            "with 'no_wait', a count cannot call or refuse");
  EXPECT_NE(first_mistake(file_of("f(p: allocated(g()))")).find("cannot call"), std::string::npos);
  const Entry entry = parse_line({}, "f(p: in(g()))").entries.at(0);
  EXPECT_TRUE(
      message(bind(entry, signature_of<void(char *)>())).starts_with("this count calls 'g'"));
}

TEST(VersionOne, HasNoneOfThisAndKeepsItsNames) {
  for (const char *line :
       {"struct S { p: in }", "count n() = 1", "f(p: in(g()))", "f(p: in(1 ? 2 : 3))",
        "f(p: in(n = 1; n))", "f(p: in(refused \"no\"))"}) {
    EXPECT_TRUE(first_mistake(std::string("hostrpc-contracts 1\n") + line)
                    .ends_with("needs the first line 'hostrpc-contracts 2'"))
        << line;
  }
  for (const char *header : {"hostrpc-contracts 1\n", "hostrpc-contracts 2\n"}) {
    for (const char *line : {"count(p: in(refused), refused)", "count refused \"no\"", "count::f()",
                             "count, g(p: in(count bytes), count)"})
      EXPECT_EQ(first_mistake(std::string(header) + line), "") << line;
  }
}

TEST(Limits, RefuseWhatWouldTakeLong) {
  std::string parameters = "p0";
  for (size_t i = 1; i < kMostParameters; ++i) parameters += ", p" + std::to_string(i);
  EXPECT_EQ(first_mistake(file_of("f(" + parameters + ")")), "");
  EXPECT_TRUE(first_mistake(file_of("f(" + parameters + ", _)"))
                  .ends_with("a contract has at most 1024 parameters"));

  EXPECT_TRUE(first_mistake(file_of("count n() = 1 #" + std::string(4096, '-')))
                  .ends_with("a definition's line has at most 4096 bytes"));

  std::string doubling = "count c0() = 1\n";
  std::string repeated;
  for (int i = 1; i < 100; ++i) {
    const std::string last = "c" + std::to_string(i - 1) + "()";
    doubling.append("count c" + std::to_string(i) + "() = ")
        .append(last + " + ")
        .append(last + "\n");
    repeated += "f, f(p: in)\n";
  }
  EXPECT_NE(first_mistake(file_of(doubling)).find("this count is too long"), std::string::npos);
  ContractSet set;
  EXPECT_TRUE(set.add_text("a", file_of(repeated)).empty());
  ASSERT_EQ(set.entries().size(), 1U);
  EXPECT_EQ(set.entries().front().names, Strings{"f"});
}

// struct NAME { void *iov_base; const int *begin, *end; short iov_len; }
Signature with_struct(const std::string &name, bool is_systems = false) {
  const Shape pointer{Kind::kPointer, 8};
  Struct type{name, 32};
  type.is_systems = is_systems;
  type.fields = {{pointer, "iov_base", 0, 1, {Kind::kVoid}},
                 {pointer, "begin", 8, 1, {Kind::kInteger, 4, true, true}},
                 {pointer, "end", 16, 1, {Kind::kInteger, 4, true, true}},
                 {{Kind::kInteger, 2, true}, "iov_len", 24}};
  Signature signature;
  signature.structs = {type};
  return signature;
}

// Each field's access and size, where begin = 1000, end = 1040 and iov_len = 5.
std::string members(const Signature &signature, const std::string &lines) {
  ContractSet set;
  if (const auto mistakes = set.add_text("a", file_of(lines)); !mistakes.empty())
    return mistakes[0].text();
  const StructUse use = bind_members(signature, 0, set);
  if (use.mistake) return use.mistake->text();
  const auto read = [](const Term &term) {
    return std::array<uint64_t, 4>{0, 1000, 1040, 0x7777'0005}[term.offset / 8];
  };
  std::string text;
  for (const std::optional<PointerUse> &field : use.fields) {
    if (!field) continue;
    text += field->access == Access::kRead ? "r" : "rw";
    text += std::to_string(evaluate(field->size, read, [](auto...) { return uint64_t{0}; })) + " ";
  }
  return text;
}

TEST(Members, CountOverTheirSiblings) {
  EXPECT_EQ(members(with_struct("a::S"),
                    "count even(n) = n + n - n / 2 * 2\nstruct a::S { "
                    "iov_base: out(even(iov_len)), begin: in(end - begin) }"),
            "rw6 r40 ");
}

TEST(Members, TakeAnnotationsThenSideFilesThenTheLibrary) {
  Signature signature = with_struct("iovec", true);
  const std::string side_file = "count one() = 1\nstruct iovec { iov_base: in(one()) }";
  EXPECT_EQ(members(with_struct("iovec"), ""), "");
  EXPECT_EQ(members(signature, ""), "rw5 ");
  EXPECT_EQ(members(signature, side_file), "r1 ");

  ContractSet compiled;
  ASSERT_TRUE(compiled.add_text("a", file_of(side_file)).empty());
  Signature stored = signature;
  EXPECT_TRUE(add_member_contracts(stored, compiled).empty());
  EXPECT_EQ(members(stored, "struct iovec { iov_base: in(2) }"), "r1 ");

  signature.structs[0].fields[1].contract = "in(3)";
  EXPECT_TRUE(add_member_contracts(signature, compiled).empty());
  EXPECT_EQ(members(signature, side_file), "r12 ");
}

TEST(Members, HaveEachMistakeAtItsColumn) {
  const std::pair<std::string, std::string> cases[] = {
      {"{ @}", "expected a member's name"},
      {"{ begin @}", "expected ':'"},
      {"{ begin: @kept }", "expected one of in out inout string wide_string inout_string handle"},
      {"{ begin: in, @begin: in }", "there are two members named 'begin'"},
      {"{ iov_base: @out(1, 1) }", "'out' takes one count at most"},
      {"{ begin: @inout }", "'begin' points to const"},
      {"{ begin: @string }", "'string' needs a pointer to char"},
      {"{ iov_len: @in }", "'iov_len' is not a pointer"},
      {"{ other: @in }", "'S' has no pointer of its own named 'other'"},
      {"{ begin: in(@size) }", "there is no integer or pointer member named 'size'"},
      {"{ begin: in(@*end) }", "a member's count cannot read through a pointer"},
      {"{ begin: in(@g()) }", "a member's count cannot call or refuse"}};
  for (auto [body, message] : cases) {
    const size_t column = body.find('@');
    const std::string start = "a:2:" + std::to_string(column + 10) + ": error: " + message;
    EXPECT_EQ(
        members(with_struct("S"), "struct S " + body.erase(column, 1)).substr(0, start.size()),
        start);
  }
  EXPECT_EQ(members(with_struct("S"), "struct S { begin: in }\nstruct S { end: in }"),
            "a:3:1: error: 'S' already has a contract, at a:2");
}

}  // namespace
}  // namespace hostrpc::contracts::version2
