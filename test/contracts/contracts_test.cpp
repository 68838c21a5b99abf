// The language of docs/contracts.md.
#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

#include "common/contracts/contract_set.h"
#include "common/contracts/evaluate.h"
#include "test/contracts/signature_of.h"

namespace hostrpc::contracts {
namespace {

using Strings = std::vector<std::string>;
using Values = std::vector<int64_t>;

struct Incomplete;
struct Triple {
  double values[3];
};

std::string file_of(std::string_view lines) { return "hostrpc-contracts 1\n" + std::string(lines); }

Strings texts(const std::vector<Mistake> &mistakes) {
  Strings all;
  for (const Mistake &mistake : mistakes) all.push_back(mistake.text());
  return all;
}

Strings mistakes_in(std::string_view text) { return texts(ContractSet().add_text("a", text)); }

FunctionUse bound(std::string_view line, const Signature &signature) {
  const ParsedFile parsed = parse_line({"a", 1}, line);
  EXPECT_EQ(texts(parsed.mistakes), Strings{}) << line;
  return bind(parsed.entries.at(0), signature);
}

template <typename Function>
FunctionUse fitted(std::string_view line) {
  const FunctionUse use = bound(line, signature_of<Function>());
  if (use.mistake) ADD_FAILURE() << use.mistake->text();
  return use;
}

PointerUse pointer(const FunctionUse &use, size_t index = 0) {
  EXPECT_TRUE(use.parameters.at(index));
  return use.parameters.at(index).value_or(PointerUse{});
}

// `arguments` has a pointee's value in the place of its pointer.
uint64_t value_of(const Terms &terms, const Values &arguments = {}, int64_t result = 0) {
  if (terms.empty()) return UINT64_MAX;
  return evaluate(
      terms,
      [&](const Term &term) {
        return static_cast<uint64_t>(term.op == Term::kResult ? result
                                                              : arguments.at(term.operand));
      },
      [](size_t, const CallOperands &) { return uint64_t{0}; });
}

// A '@' in `line` marks the column that the mistake must have.
struct Wrong {
  std::string_view line;
  std::string_view message;

  std::string unmarked() const { return std::string(line).erase(line.find('@'), 1); }

  void expect(const std::string &text, unsigned line_number) const {
    const std::string start =
        Mistake{{"a", line_number, static_cast<unsigned>(line.find('@')) + 1}, std::string(message)}
            .text();
    EXPECT_EQ(text.substr(0, start.size()), start) << line;
  }
};

void expect_in_file(std::initializer_list<Wrong> cases) {
  for (const Wrong &wrong : cases) {
    const Strings found = mistakes_in(file_of(wrong.unmarked()));
    wrong.expect(found.size() == 1 ? found[0] : "not one mistake", 2);
  }
}

template <typename Function>
void expect_misfit(std::string_view line, std::string_view message) {
  const Wrong wrong{line, message};
  const auto mistake = bound(wrong.unmarked(), signature_of<Function>()).mistake;
  wrong.expect(mistake ? mistake->text() : "no mistake", 1);
}

TEST(Parameters, EachUseHasItsExtentAccessAndSize) {
  constexpr uint64_t kNoSize = UINT64_MAX;
  const struct {
    std::string use;
    Extent extent;
    Access access;
    uint64_t size;
  } cases[] = {{"in", Extent::kBytes, Access::kRead, 1},
               {"in(5)", Extent::kBytes, Access::kRead, 5},
               {"inout(5)", Extent::kBytes, Access::kReadWrite, 5},
               {"out(5)", Extent::kBytes, Access::kWrite, 5},
               {"out(unbounded, 5)", Extent::kBytes, Access::kWrite, kNoSize},
               {"string", Extent::kText, Access::kRead, kNoSize},
               {"string(5)", Extent::kText, Access::kRead, 5},
               {"inout_string", Extent::kText, Access::kReadWrite, kNoSize},
               {"out_string", Extent::kText, Access::kWrite, kNoSize},
               {"out_string(5)", Extent::kText, Access::kWrite, 5},
               {"number", Extent::kNumber, Access::kRead, kNoSize},
               {"handle", Extent::kNone, Access::kRead, kNoSize},
               {"kept", Extent::kKept, Access::kReadWrite, kNoSize}};
  for (const auto &[use, extent, access, size] : cases) {
    const PointerUse found = pointer(fitted<void(char *)>("f(p: " + use + ")"));
    EXPECT_TRUE(found.extent == extent && found.access == access) << use;
    EXPECT_EQ(value_of(found.size), size) << use;
  }
}

TEST(Parameters, OneWithNoUseHasNoContract) {
  EXPECT_FALSE((fitted<void(char *, int, int)>("f(p, _, _)").parameters.at(0)));
}

TEST(Parameters, AFormatIsAStringThatDescribesWhatFollows) {
  const FunctionUse variadic = fitted<int(int, const char *, ...)>("f(n, text: printf, ...)");
  EXPECT_EQ(variadic.format, Format::kPrintf);
  EXPECT_EQ(variadic.format_parameter, 1U);
  EXPECT_EQ(pointer(variadic, 1).extent, Extent::kText);
  EXPECT_EQ((fitted<int(const char *, va_list)>("f(text: scanf, list)").format), Format::kScanf);
}

TEST(Parameters, ThisIsNotListed) {
  Signature method = signature_of<void(Triple *, const int *, int)>();
  method.has_this = true;
  const FunctionUse use = bound("Mesh::add(p: in(n), n)", method);
  EXPECT_FALSE(use.parameters.at(0));
  EXPECT_EQ(value_of(pointer(use, 1).size, {0, 0, 3}), 12U);
}

TEST(Counts, AreInElementsUnlessTheySayBytesOrThePointerIsToVoid) {
  const FunctionUse use = fitted<void(Triple *, Triple *, Triple *, void *, wchar_t *)>(
      "f(a: in, b: in(2), c: in(2 bytes), d: in(2), e: wide_string(2))");
  const uint64_t sizes[] = {24, 48, 2, 2, 2 * sizeof(wchar_t)};
  for (size_t i = 0; i < std::size(sizes); ++i) EXPECT_EQ(value_of(pointer(use, i).size), sizes[i]);
  EXPECT_EQ(pointer(use, 4).extent, Extent::kWideText);
}

TEST(Counts, FollowCsPrecedenceWithExactArithmetic) {
  const std::pair<std::string, uint64_t> cases[] = {
      {"a + b * 2", 13},     {"(a + b) * 2", 20},
      {"a - b - 1", 3},      {"a / b * b", 6},
      {"b - a", 0},          {"b - a + 5", 1},
      {"a / 0", UINT64_MAX}, {"a == b + 4", 1},
      {"a != 7", 0},         {"b < a", 1},
      {"a <= 7", 1},         {"a > b + 3", 1},
      {"b + 1 > a", 0},      {"b >= a", 0},
      {"a >= 7", 1},         {"4294967295 * 2", 8589934590}};
  for (const auto &[count, value] : cases) {
    const FunctionUse use =
        fitted<void(char *, unsigned, unsigned)>("f(p: in(" + count + "), a, b)");
    EXPECT_EQ(value_of(pointer(use).size, {0, 7, 3}), value) << count;
  }
}

TEST(Counts, ReadEachIntegerAtItsOwnWidthAndSign) {
  const FunctionUse use =
      fitted<void(char *, char *, short, unsigned char)>("f(p: in(a), q: in(b), a, b)");
  EXPECT_EQ(value_of(pointer(use, 0).size, {0, 0, 0xFFFF, -1}), 0U);
  EXPECT_EQ(value_of(pointer(use, 1).size, {0, 0, 0xFFFF, -1}), 255U);
}

TEST(Counts, ReadTheResultAndThroughPointers) {
  const FunctionUse use =
      fitted<int(int *, short *, long *)>("f(p: out(*room, *used + result), room: in, used: out)");
  EXPECT_EQ(value_of(pointer(use).size, {0, 0x10005, 0}), 20U);
  EXPECT_EQ(value_of(pointer(use).written, {0, 0, 3}, -1), 8U);
}

TEST(Counts, SubtractPointersInElements) {
  const FunctionUse use = fitted<void(int *, int *)>("f(begin: in(end - begin), end: in(0))");
  EXPECT_EQ(value_of(pointer(use).size, {1000, 1040}), 40U);
}

TEST(Counts, AParameterNamedResultHidesTheResult) {
  EXPECT_EQ(value_of(pointer(fitted<int(char *, int)>("f(p: in(result), result)")).size, {0, 6}),
            6U);
}

Signature without_pointee_types(Signature signature) {
  signature.result.pointee = {};
  for (Type &parameter : signature.parameters) parameter.pointee = {};
  return signature;
}

TEST(WithoutSourceTypes, OnlyCountsInBytesApply) {
  const FunctionUse use = bound("f(a: in(2), b: in(2 bytes)) -> host",
                                without_pointee_types(signature_of<int *(int *, int *)>()));
  EXPECT_FALSE(use.mistake || use.parameters.at(0) || use.result);
  EXPECT_EQ(value_of(pointer(use, 1).size), 2U);
}

TEST(WithoutSourceTypes, ACountBehindAPointerIsNotReadAtAGuessedWidth) {
  const FunctionUse use =
      bound("f(a: in(*n bytes), b: out(9 bytes, *n bytes), c: string(*n), n: in) -> host(*n bytes)",
            without_pointee_types(signature_of<char *(char *, char *, char *, int *)>()));
  EXPECT_FALSE(use.mistake || use.result);
  for (const auto &parameter : use.parameters) EXPECT_FALSE(parameter);
}

TEST(Results, EachUseAndFlagIsRecorded) {
  EXPECT_FALSE(fitted<char *()>("f()").result);
  EXPECT_EQ(fitted<Incomplete *()>("f() -> handle").result, Result::kValue);
  EXPECT_EQ(fitted<const char *()>("f() -> host_string").result, Result::kHostText);

  const FunctionUse one = fitted<Triple *()>("f() -> host with_strings reused uses_errno");
  EXPECT_EQ(one.result, Result::kHostBytes);
  EXPECT_EQ(value_of(one.result_size), 24U);
  EXPECT_TRUE(one.result_is_reused && one.result_has_strings && one.uses_errno);

  const FunctionUse many = fitted<int *(int *)>("f(n: out) -> host(*n)");
  EXPECT_EQ(value_of(many.result_size, {3}), 12U);
  EXPECT_FALSE(many.result_is_reused || many.result_has_strings || many.uses_errno);
}

TEST(Entries, ARefusalFitsAnyFunction) {
  EXPECT_EQ(fitted<void(int)>("f, g refused \"no # way\" # A comment.").refusal, "no # way");
}

TEST(Entries, NamesAreQualifiedMangledOrInOtherAlphabets) {
  const ParsedFile parsed = parse_line({}, "::a :: b::c,\t_Z1fPi, größe$()");
  EXPECT_EQ(parsed.entries.at(0).names, (Strings{"a::b::c", "_Z1fPi", "größe$"}));
}

TEST(Mistakes, InTheSyntax) {
  expect_in_file({
      {"@(p)", "expected a function's name, not '('"},
      {"a::@(p)", "expected a name, not '('"},
      {"f@<int>(p)", "expected '(', not '<'"},
      {"f(p@", "expected ')' before the end of the line"},
      {"f(p @# )", "expected ')' before the end of the line"},
      {"f(p,@)", "expected a parameter's name, not ')'"},
      {"f(...@, p)", "expected ')', not ','"},
      {"f(int @p)", "a parameter is 'NAME' or 'NAME: USE', with no type"},
      {"f(p, @p)", "there are two parameters named 'p'"},
      {"f(p: @input)", "expected one of in out inout string"},
      {"f() -> @string", "expected one of host host_string handle, not 'string'"},
      {"f(p: @handle(1))", "'handle' takes no count"},
      {"f(p: @in(1, 2))", "'in' takes one count at most"},
      {"f(p: @out(1, 2, 3))", "'out' takes two counts at most"},
      {"f(p: in(1 +@))", "expected a number or a parameter's name, not ')'"},
      {"f(p: in(@-1))", "expected a number or a parameter's name, not '-'"},
      {"f(p: in(@010))", "expected a decimal number below 4294967296, not '010'"},
      {"f(p: in(@0x10))", "expected a decimal number"},
      {"f(p: in(@4294967296))", "expected a decimal number"},
      {"f(p: in(1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+@1))", "this count is too long"},
      {"f(p: in(((((((((((((((((@(", "this count is too long"},
      {"f()@;", "expected the end of the line, not ';'"},
      {"f() -> handle @reused", "expected the end of the line, not 'reused'"},
      {"f() -> host_string @with_strings", "expected the end of the line"},
      {"f refused @why", "expected a reason in double quotes"},
      {"f refused @\"\"", "expected a reason in double quotes"},
      {"f refused @\"open", "expected a reason in double quotes"},
  });
}

TEST(Parameters, AnAllocatedBlockIsCountedInItsOwnElementsAfterTheCall) {
  const FunctionUse use = fitted<int(Triple **, void **, char **, long *)>(
      "f(a: allocated(result), b: allocated(*size), c: allocated_string, size: out)");
  EXPECT_TRUE(use.needs_own_memory);
  EXPECT_FALSE(use.can_do_without);
  ASSERT_EQ(use.allocated_blocks.size(), 3);
  EXPECT_EQ(value_of(use.allocated_blocks[0].size, {}, 2), 2 * sizeof(Triple));
  EXPECT_EQ(value_of(use.allocated_blocks[1].size, {0, 0, 0, 5}), 5);
  EXPECT_EQ(use.allocated_blocks[2], (AllocatedBlock{2, {}}));
  EXPECT_EQ(value_of(pointer(use).size), sizeof(void *));
  EXPECT_FALSE(fitted<void(char **)>("f(a: out)").needs_own_memory);
}

TEST(Mistakes, ThatShowWithoutTypes) {
  expect_in_file({
      {"f(p: in(@n))", "there is no parameter named 'n'"},
      {"f(p: in(@_), _)", "there is no parameter named '_'"},
      {"f(p: out(1, @*result))", "there is no parameter named 'result'"},
      {"f(p: out(@result))", "'result' is not known before the call"},
      {"f(p: @in(unbounded))", "'unbounded' stands only in out(unbounded, WRITTEN)"},
      {"f(p: @out(1, unbounded))", "'unbounded' stands only in"},
      {"f() -> @host(unbounded)", "'unbounded' stands only in"},
      {"f(p: in(@*n), n: out)", "'*n' needs 'n' to be plain 'in' or 'inout'"},
      {"f(p: out(1, @*n), n: in(2))", "'*n' needs 'n' to be plain 'in', 'out' or 'inout'"},
      {"f(p: @printf)", "a format needs '...' or a va_list after it"},
      {"f(p: printf, q: @scanf, ...)", "a function has one format at most"},
      {"f() -> @host(2) with_strings", "'with_strings' is for one struct"},
      {"@f() on_device", "'on_device' is the C library's"},
      {"@f(p: inout) releases", "'releases' is the C library's"},
      {"@f() adapted", "'adapted' is the C library's"},
      {"@a, b variable", "'variable' is the C library's"},
      {"f(p: @allocated(unbounded))", "'unbounded' stands only in"},
      {"f(p: @allocated) no_wait", "with 'no_wait', 'p' must be"},
  });
}

TEST(Mistakes, AgainstTheFunctionsTypes) {
  expect_misfit<void(int, int)>("@f(a)", "the contract has 1 parameter, but the function has 2");
  expect_misfit<void(int)>("@f(a, ...)", "the contract has 1 parameter and '...', but");
  expect_misfit<void(int)>("f(a: @in)", "'a' is not a pointer or a reference to data");
  expect_misfit<void(void (*)())>("f(a: @handle)", "'a' is not a pointer or a reference to data");
  expect_misfit<void(const int *)>("f(a: @out)", "'a' points to const, so it cannot be 'out'");
  expect_misfit<void(int *)>("f(a: @string)", "'string' needs a pointer to char");
  expect_misfit<void(char *)>("f(a: @wide_string)", "'wide_string' needs a pointer to wchar_t");
  expect_misfit<void(void *)>("f(a: @in)", "the type pointed to has no size");
  expect_misfit<void(Incomplete *)>("f(a: @in(2))", "the type pointed to has no size");
  expect_misfit<void(char *, int)>("f(a: @printf, b)", "a format needs '...' or a va_list");
  expect_misfit<void(char *, int *)>("f(a: in(@n), n: in)", "'n' is a pointer or a reference; for");
  expect_misfit<void(char *, int *)>("f(a: in(1 + @n), n)", "'n' is a pointer or a reference; for");
  expect_misfit<void(char *, int)>("f(a: in(@*n), n)", "'n' is not a pointer");
  expect_misfit<void(char *, float)>("f(a: in(@n), n)", "'n' is not an integer of at most 64 bits");
  expect_misfit<void(char *, float *)>("f(a: in(@*n), n: in)", "'*n' is not an integer");
  expect_misfit<void(char *)>("f(a: out(1, @result))", "'result' is not an integer");
  expect_misfit<void(char *)>("f(a: @allocated)", "'allocated' needs a pointer to a pointer");
  expect_misfit<void(char *const *)>("f(a: @allocated)", "'a' points to const");
  expect_misfit<void(int **)>("f(a: @allocated_string)", "'allocated_string' needs a pointer to a");
  expect_misfit<void(Incomplete **)>("f(a: @allocated(2))", "the type pointed to has no size");
  expect_misfit<int()>("f() -> @host", "the result is not a pointer or a reference to data");
  expect_misfit<int *()>("f() -> @host_string", "'host_string' needs a pointer to char");
}

TEST(Files, ReadTheSameWithAnyLineEndsAndByteOrderMark) {
  for (const std::string start : {"", "\xEF\xBB\xBF"}) {
    for (const std::string_view end : {"\n", "\r\n", "\r"}) {
      std::string text = start;
      for (const char *line : {"", "# First", "hostrpc-contracts 1 # Too", " \t", "f(", "g()"}) {
        text.append(line).append(end);
      }
      for (const std::string_view last_end : {end, {}}) {
        const ParsedFile parsed = parse_file("a", text + "h()" + std::string(last_end));
        EXPECT_EQ(texts(parsed.mistakes),
                  Strings{"a:5:3: error: expected a parameter's name before the end of the line"});
        ASSERT_EQ(parsed.entries.size(), 2U);
        EXPECT_EQ(parsed.entries[0].text, "g()");
        EXPECT_EQ(parsed.entries[1].text, "h()");
        EXPECT_EQ(parsed.entries[1].place.line, 7U);
      }
    }
  }
}

TEST(Files, StartWithTheVersion) {
  EXPECT_EQ(mistakes_in("hostrpc-contracts 1"), Strings{});
  for (const char *text :
       {"", "# Nothing\n", "f()", "hostrpc-contracts", "hostrpc-contracts 1 x"}) {
    EXPECT_EQ(mistakes_in(text),
              Strings{"a:1:1: error: a contract file starts with the line 'hostrpc-contracts 2'"});
  }
  EXPECT_EQ(mistakes_in("\nhostrpc-contracts 3\nnew syntax"),
            Strings{"a:2:1: error: this file has version 3, and this release reads 1 to 2"});
}

TEST(Files, InUtf16AreRefused) {
  EXPECT_EQ(mistakes_in({"\xFF\xFEh\0o\0", 6}),
            Strings{"a:1:1: error: this is not UTF-8 text; save it as UTF-8"});
}

TEST(Files, ReportEveryWrongLineInOrderAndKeepTheRest) {
  ContractSet set;
  const auto mistakes = set.add_text("a", file_of("f(p: in(n))\ng()\nh(("));
  ASSERT_EQ(mistakes.size(), 2U);
  EXPECT_EQ(mistakes[0].place.line, 2U);
  EXPECT_EQ(mistakes[1].place.line, 4U);
  EXPECT_EQ(set.entries().size(), 1U);
}

TEST(Files, AreReadWholeOrSayWhyNot) {
  const std::string path = testing::TempDir() + "contracts_test." + std::to_string(getpid());
  std::ofstream(path) << file_of(std::string(size_t{3} * BUFSIZ, '\n') + "f()");
  ContractSet set;
  EXPECT_EQ(texts(set.add_file(path)), Strings{});
  EXPECT_NE(set.first_named("f"), nullptr);
  std::remove(path.c_str());
  EXPECT_EQ(
      texts(set.add_file(path)),
      Strings{path + ":1:1: error: cannot read this contract file: No such file or directory"});
  EXPECT_EQ(texts(set.add_file(".")),
            Strings{".:1:1: error: cannot read this contract file: Is a directory"});
}

TEST(Duplicates, AreMistakesUnlessTheLinesAreTheSame) {
  ContractSet set;
  for (int i = 0; i < 2; ++i) EXPECT_EQ(texts(set.add_text("a", file_of("f(p: in)"))), Strings{});
  for (const char *line : {"g, f(p: out)", "f refused \"no\""}) {
    EXPECT_EQ(texts(set.add_text("b", file_of(line))),
              Strings{"b:2:1: error: 'f' already has a contract, at a:2; name an overload by its "
                      "mangled symbol"});
  }
  EXPECT_EQ(set.first_named("g"), nullptr);
}

TEST(Overloads, AreFoundBySymbolAndThenByNameAndArity) {
  ContractSet set;
  ASSERT_TRUE(set.add_text("a", file_of("f(a)\nf(a, b)\nf(a, ...)\n_Z1fPi(a: in)")).empty());
  const auto found = [&](std::string_view symbol, Signature signature, bool is_overloaded = true) {
    signature.is_overloaded = is_overloaded;
    const Entry *entry = set.find(symbol, "f", signature);
    return entry != nullptr ? entry->text : "none";
  };
  EXPECT_EQ(found("_Z1fi", signature_of<void(int)>()), "f(a)");
  EXPECT_EQ(found("_Z1fii", signature_of<void(int, int)>()), "f(a, b)");
  EXPECT_EQ(found("_Z1fiz", signature_of<void(int, ...)>()), "f(a, ...)");
  EXPECT_EQ(found("_Z1fPi", signature_of<void(int *)>()), "_Z1fPi(a: in)");
  EXPECT_EQ(found("_Z1fv", signature_of<void()>()), "none");
  // These can be meant for nothing else, so bind() gets to report them.
  EXPECT_EQ(found("_Z1fv", signature_of<void()>(), false), "f(a)");
  EXPECT_EQ(found("_Z1fPi", signature_of<void()>()), "_Z1fPi(a: in)");
  EXPECT_EQ(set.find("g", "g", {}), nullptr);
}

TEST(Aliases, ShareTheirFunctionsContract) {
  EXPECT_EQ(library_name("fopen64"), "fopen");
  EXPECT_EQ(library_name("fread_unlocked"), "fread");
  EXPECT_EQ(library_name("__isoc99_sscanf"), "sscanf");
  EXPECT_EQ(library_name("__isoc23_strtol"), "strtol");
  EXPECT_EQ(library_name("a64l"), "a64l");
  const Entry *entry = library_entry("fopen64", signature_of<FILE *(const char *, const char *)>());
  ASSERT_NE(entry, nullptr);
  EXPECT_EQ(entry, library().first_named("fopen"));
}

TEST(Aliases, AFunctionThatOnlySharesANameGetsNoContract) {
  EXPECT_EQ(library_entry("read", signature_of<int(char *)>()), nullptr);
  EXPECT_EQ(library_entry("puts", signature_of<int(double *)>()), nullptr);
  EXPECT_EQ(library_entry("unknown", signature_of<int()>()), nullptr);
}

}  // namespace
}  // namespace hostrpc::contracts
