#include <charconv>
#include <span>

#include "common/contracts/lexer.h"
#include "common/contracts/syntax.h"

namespace hostrpc::contracts {
namespace {

struct Word {
  std::string_view spelling;
  Verb verb;
  unsigned most_counts;
};

constexpr Word kParameterWords[] = {{"in", Verb::kIn, 1},
                                    {"out", Verb::kOut, 2},
                                    {"inout", Verb::kInOut, 1},
                                    {"string", Verb::kString, 1},
                                    {"wide_string", Verb::kWideString, 1},
                                    {"out_string", Verb::kOutString, 1},
                                    {"inout_string", Verb::kInOutString, 0},
                                    {"number", Verb::kNumber, 0},
                                    {"handle", Verb::kHandle, 0},
                                    {"kept", Verb::kKept, 0},
                                    {"printf", Verb::kPrintf, 0},
                                    {"scanf", Verb::kScanf, 0},
                                    {"allocated", Verb::kAllocated, 1},
                                    {"allocated_string", Verb::kAllocatedString, 0}};

constexpr Word kResultWords[] = {
    {"host", Verb::kHost, 1}, {"host_string", Verb::kHostString, 0}, {"handle", Verb::kHandle, 0}};

struct Operator {
  std::string_view sign;
  Term::Op op;
  unsigned precedence;
  bool swaps;
};

constexpr Operator kOperators[] = {
    {"==", Term::kEqual, 0, false},   {"!=", Term::kUnequal, 0, false},
    {"<", Term::kLess, 0, false},     {"<=", Term::kAtMost, 0, false},
    {">", Term::kLess, 0, true},      {">=", Term::kAtMost, 0, true},
    {"+", Term::kAdd, 1, false},      {"-", Term::kSubtract, 1, false},
    {"*", Term::kMultiply, 2, false}, {"/", Term::kDivide, 2, false}};

// Bounds the recursion here and the stack of whatever evaluates a count.
constexpr unsigned kMostOperands = 16;

// After the first mistake the line seems to have ended, so every loop stops by itself.
class LineParser {
 public:
  LineParser(const Place &place, std::string_view line) : lexer_(line) {
    entry_.place = place;
    entry_.text = line;
  }

  ParsedFile parse() {
    if (lexer_.at_end()) return {};
    do {
      entry_.names.push_back(function_name());
    } while (lexer_.take(","));
    if (lexer_.take("refused")) {
      refusal();
    } else if (lexer_.take("variable")) {
      entry_.is_variable = true;
    } else {
      parameters();
      if (lexer_.take("->")) entry_.result = clause(kResultWords);
      flags();
    }
    if (!lexer_.at_end()) expected("the end of the line");
    if (mistake_) return {.entries = {}, .mistakes = {*mistake_}};
    return {.entries = {entry_}, .mistakes = {}};
  }

 private:
  void fail(unsigned column, const std::string &message) {
    if (!mistake_) mistake_ = Mistake{{entry_.place.file, entry_.place.line, column}, message};
    lexer_.skip_rest();
  }

  void expected(const std::string &what) {
    fail(lexer_.column(), "expected " + what +
                              (lexer_.at_end() ? " before the end of the line"
                                               : ", not '" + std::string(lexer_.token()) + "'"));
  }

  void require(const std::string &sign) {
    if (!lexer_.take(sign)) expected("'" + sign + "'");
  }

  std::string word(const char *what) {
    if (!lexer_.at_word()) expected(what);
    return std::string(lexer_.take());
  }

  std::string function_name() {
    lexer_.take("::");
    std::string name = word("a function's name");
    while (lexer_.take("::")) name += "::" + word("a name");
    return name;
  }

  void refusal() {
    const std::string_view quoted = lexer_.token();
    if (quoted.size() < 3 || !quoted.starts_with('"') || !quoted.ends_with('"')) {
      return expected("a reason in double quotes");
    }
    entry_.refusal = lexer_.take().substr(1, quoted.size() - 2);
  }

  void parameters() {
    require("(");
    if (lexer_.take(")")) return;
    do {
      entry_.is_variadic = lexer_.take("...");
      if (!entry_.is_variadic) parameter();
    } while (!entry_.is_variadic && lexer_.take(","));
    if (lexer_.at_word()) {
      fail(lexer_.column(), "a parameter is 'NAME' or 'NAME: USE', with no type");
    }
    require(")");
  }

  void parameter() {
    const unsigned column = lexer_.column();
    Parameter parameter{word("a parameter's name"), {}};
    parameter.clause.column = column;
    const auto has_its_name = [&](const Parameter &other) { return other.name == parameter.name; };
    if (parameter.name != "_" && std::ranges::any_of(entry_.parameters, has_its_name)) {
      fail(column, "there are two parameters named '" + parameter.name + "'");
    }
    if (lexer_.take(":")) parameter.clause = clause(kParameterWords);
    entry_.parameters.push_back(parameter);
  }

  Clause clause(std::span<const Word> words) {
    Clause clause{.verb = Verb::kNone, .counts = {}, .column = lexer_.column()};
    const auto found = std::ranges::find(words, lexer_.token(), &Word::spelling);
    if (found == words.end()) {
      std::string choices = "one of";
      for (const Word &choice : words) choices.append(" ").append(choice.spelling);
      expected(choices);
      return clause;
    }
    lexer_.take();
    clause.verb = found->verb;
    if (!lexer_.take("(")) return clause;
    do {
      clause.counts.push_back(count());
    } while (lexer_.take(","));
    require(")");
    if (clause.counts.size() > found->most_counts) {
      constexpr const char *kMost[] = {"no count", "one count at most", "two counts at most"};
      fail(clause.column,
           "'" + std::string(found->spelling) + "' takes " + kMost[found->most_counts]);
    }
    return clause;
  }

  Count count() {
    Count count;
    if (lexer_.take("unbounded")) return count;
    operands_ = 0;
    expression(count.postfix, 0);
    count.in_bytes = lexer_.take("bytes");
    return count;
  }

  void expression(std::vector<WrittenTerm> &postfix, unsigned lowest_precedence) {
    const auto left = std::ssize(postfix);
    operand(postfix);
    while (true) {
      const auto *next = std::ranges::find(kOperators, lexer_.token(), &Operator::sign);
      if (next == std::end(kOperators) || next->precedence < lowest_precedence) return;
      const unsigned column = lexer_.column();
      lexer_.take();
      const auto right = std::ssize(postfix);
      expression(postfix, next->precedence + 1);
      if (next->swaps) std::rotate(postfix.begin() + left, postfix.begin() + right, postfix.end());
      postfix.push_back({{next->op}, "", column});
    }
  }

  void operand(std::vector<WrittenTerm> &postfix) {
    const unsigned column = lexer_.column();
    if (++operands_ > kMostOperands) return fail(column, "this count is too long");
    if (lexer_.take("(")) {
      expression(postfix, 0);
      require(")");
    } else if (lexer_.at_number()) {
      postfix.push_back({{.op = Term::kConstant, .operand = number()}, "", column});
    } else {
      const Term::Op op = lexer_.take("*") ? Term::kPointee : Term::kArgument;
      postfix.push_back({{op}, word("a number or a parameter's name"), column});
    }
  }

  uint32_t number() {
    const std::string_view digits = lexer_.token();
    uint32_t value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
    // C would read a leading zero as octal.
    if (error != std::errc() || end != digits.end() || (digits.size() > 1 && digits[0] == '0')) {
      expected("a decimal number below 4294967296");
    }
    lexer_.take();
    return value;
  }

  void flags() {
    const bool is_hosts =
        entry_.result.verb == Verb::kHost || entry_.result.verb == Verb::kHostString;
    while (true) {
      if (is_hosts && lexer_.take("reused")) {
        entry_.reused = true;
      } else if (entry_.result.verb == Verb::kHost && lexer_.take("with_strings")) {
        entry_.with_strings = true;
      } else if (entry_.result.verb == Verb::kHostString && lexer_.take("allocated")) {
        entry_.allocated = true;
      } else if (lexer_.take("uses_errno")) {
        entry_.uses_errno = true;
      } else if (lexer_.take("no_wait")) {
        entry_.no_wait = true;
      } else if (lexer_.take("on_device")) {
        entry_.on_device = true;
      } else if (lexer_.take("adapted")) {
        entry_.adapted = true;
      } else {
        return;
      }
    }
  }

  Lexer lexer_;
  Entry entry_;
  std::optional<Mistake> mistake_;
  unsigned operands_ = 0;
};

// Lines end in LF, CRLF or CR.
std::string_view take_line(std::string_view &text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(text.size(), 1));
  return line;
}

std::optional<std::string> problem_with_header(std::string_view line) {
  Lexer lexer(line);
  const std::string newest = std::to_string(kLanguageVersion);
  if (lexer.take("hostrpc") && lexer.take("-") && lexer.take("contracts") && lexer.at_number()) {
    const std::string version(lexer.take());
    if (version != newest) {
      return "this file has version " + version + ", and this release reads version " + newest;
    }
    if (lexer.at_end()) return std::nullopt;
  }
  return "a contract file starts with the line 'hostrpc-contracts " + newest + "'";
}

}  // namespace

std::string Mistake::text() const {
  return place.file + ":" + std::to_string(place.line) + ":" + std::to_string(place.column) +
         ": error: " + message;
}

std::string_view spelling(Verb verb) {
  for (const std::span<const Word> words :
       {std::span<const Word>(kParameterWords), {kResultWords}}) {
    const auto found = std::ranges::find(words, verb, &Word::verb);
    if (found != words.end()) return found->spelling;
  }
  return "";
}

ParsedFile parse_line(const Place &place, std::string_view line) {
  return LineParser(place, line).parse();
}

ParsedFile parse_file(const std::string &name, std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  Place place{name, 1};
  const auto only = [&](const std::string &message) { return ParsedFile{{}, {{place, message}}}; };
  if (text.find('\0') != text.npos) return only("this is not UTF-8 text; save it as UTF-8");
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());

  std::string_view header = take_line(text);
  for (; Lexer(header).at_end() && !text.empty(); ++place.line) header = take_line(text);
  if (const auto problem = problem_with_header(header)) return only(*problem);

  ParsedFile file;
  while (!text.empty()) {
    ++place.line;
    ParsedFile line = parse_line(place, take_line(text));
    std::ranges::move(line.entries, std::back_inserter(file.entries));
    std::ranges::move(line.mistakes, std::back_inserter(file.mistakes));
  }
  return file;
}

}  // namespace hostrpc::contracts
