// Parses the expression in a count.
#include <charconv>

#include "common/contracts/line_reader.h"

namespace hostrpc::contracts {
namespace {

using Form = Expression::Form;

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

class CountParser {
 public:
  explicit CountParser(LineReader &reader) : reader_(reader) {}

  Expression sequence() {
    Expression whole{Form::kSequence, reader_.column()};
    do {
      whole.operands.push_back(statement());
    } while (take_new_sign(";"));
    const Expression &last = whole.operands.back();
    if (last.form == Form::kBinding)
      reader_.expected("';' and the count's value, after '" + last.name + " = ...'");
    return whole.operands.size() == 1 ? std::move(whole.operands[0]) : std::move(whole);
  }

 private:
  bool take_new_sign(const std::string &sign) {
    if (reader_.token() == sign) reader_.require_version_2("'" + sign + "' in a count");
    return reader_.take(sign);
  }

  Expression statement() {
    if (!reader_.at_word() || reader_.next_token() != "=") return choice();
    Expression binding{Form::kBinding, reader_.column(), std::string(reader_.take())};
    take_new_sign("=");
    binding.operands.push_back(choice());
    return binding;
  }

  Expression choice() {
    Expression condition = operation(0);
    Expression whole{Form::kChoice, reader_.column()};
    if (!take_new_sign("?")) return condition;
    whole.operands.push_back(std::move(condition));
    whole.operands.push_back(choice());
    reader_.require(":");
    whole.operands.push_back(choice());
    return whole;
  }

  Expression operation(unsigned lowest_precedence) {
    Expression left = operand();
    while (true) {
      const auto *next = std::ranges::find(kOperators, reader_.token(), &Operator::sign);
      if (next == std::end(kOperators) || next->precedence < lowest_precedence) return left;
      Expression whole{.form = Form::kOperation, .column = reader_.column(), .term = {next->op}};
      reader_.take();
      whole.operands.push_back(std::move(left));
      whole.operands.push_back(operation(next->precedence + 1));
      if (next->swaps) std::swap(whole.operands[0], whole.operands[1]);
      left = std::move(whole);
    }
  }

  // Every recursion passes through here, so the limit bounds its depth.
  Expression operand() {
    const unsigned column = reader_.column();
    if (++operands_ > (reader_.file.version == 1 ? 16 : 64)) {
      reader_.fail(column, "this count is too long");
      return {Form::kNumber, column};
    }
    if (reader_.take("(")) {
      Expression inner = sequence();
      reader_.require(")");
      return inner;
    }
    if (reader_.at_number()) return {.form = Form::kNumber, .column = column, .term = number()};
    const std::string_view next = reader_.next_token();
    if (reader_.token() == "refused" && next.starts_with('"')) {
      take_new_sign("refused");
      return {Form::kRefusal, column, reader_.reason()};
    }
    if (reader_.token() == "::" || (reader_.at_word() && (next == "(" || next == "::")))
      return call();
    const Form form = reader_.take("*") ? Form::kPointee : Form::kName;
    return {form, column, reader_.word("a number or a parameter's name")};
  }

  Expression call() {
    reader_.require_version_2("a call in a count");
    Expression call{Form::kCall, reader_.column(), reader_.qualified_name("a function's name")};
    const auto defined = reader_.file.definitions.find(call.name);
    if (defined != reader_.file.definitions.end()) call.definition = defined->second;
    reader_.require("(");
    if (reader_.take(")")) return call;
    do {
      const unsigned column = reader_.column();
      call.operands.push_back(reader_.take("&")
                                  ? Expression{Form::kAddress, column, reader_.word("a new name")}
                                  : choice());
    } while (reader_.take(","));
    reader_.require(")");
    return call;
  }

  Term number() {
    const std::string_view digits = reader_.token();
    uint32_t value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
    // C would read a leading zero as octal.
    if (error != std::errc() || end != digits.end() || (digits.size() > 1 && digits[0] == '0')) {
      reader_.expected("a decimal number below 4294967296");
    }
    reader_.take();
    return {.op = Term::kConstant, .operand = value};
  }

  LineReader &reader_;
  unsigned operands_ = 0;
};

}  // namespace

Expression parse_count(LineReader &reader) { return CountParser(reader).sequence(); }

}  // namespace hostrpc::contracts
